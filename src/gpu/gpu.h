// All that the rest of the library sees of the GPU. It needs no CUDA header, and absent.cpp
// implements it for builds without CUDA.
#pragma once
#include <cstddef>
#include <string>

#include "core/failure.h"
#include "core/no_cancel.h"
#include "core/options.h"
#include "core/shape.h"

struct CUstream_st;

namespace gm::gpu {

struct Location {
  Memory memory;
  int device;  // for device memory; otherwise -1
};

// These never start CUDA. Until the driver is loaded, all memory is ordinary.
bool driver_is_loaded();
// Fails for GPU memory that has outlived CUDA, in a forked child or at exit.
Location locate(const void* pointer);
bool cuda_is_started();
bool is_capturing(void* stream);

// Why no GPU can be used, or null if one can. The first call starts CUDA.
const char* why_no_gpu();

class Context;

// One call's use of a stream. While it lives, the right CUDA context is current; then the caller's
// is again.
class Queue {
 public:
  // A device of -1 means the current one. Fails with GM_NO_BACKEND if there is no GPU.
  Queue(void* stream, int device, std::optional<int64_t> scratch_cap);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  CUstream_st* stream() const { return stream_; }
  Context& context() const { return *context_; }
  const Card& card() const;
  bool capturing() const { return capturing_; }
  // What the cap leaves after this call's own Scratch objects.
  int64_t scratch_left() const { return scratch_cap_ - scratch_held_; }

  void wait() const;  // refused during a capture, which it would end
  // Queues a copy, in any direction, of `count` runs of `bytes` that lie a pitch apart.
  void copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes,
            size_t count) const;

 private:
  friend class Scratch;
  void restore() noexcept;

  NoCancel no_cancel_;
  CUstream_st* stream_;
  bool pushed_context_ = false;
  Context* context_ = nullptr;
  bool capturing_ = false;
  std::optional<int> callers_capture_mode_;
  int64_t scratch_cap_ = 0;
  int64_t scratch_held_ = 0;
};

// Device memory for the work that is queued while this object lives. It is taken and given back in
// stream order, so neither waits.
class Scratch {
 public:
  // Holds nothing if the cap or the card has no room.
  Scratch(Queue& queue, int64_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  explicit operator bool() const { return data_ != nullptr; }
  void* data() const { return data_; }

 private:
  Queue& queue_;
  int64_t bytes_;
  void* data_ = nullptr;
};

// Where the GPU will leave what the check of a call's data decided.
struct Receipt {
  uint64_t serial = 0;  // 0 if there was no check
  int device = -1;
};

struct Outcome {
  Kernel kernel;  // not the one asked for, if that lacked scratch
  Receipt receipt = {};
};

// Queues a problem whose arrays the GPU can address. The parts of one call pass on `receipt`, so
// that it covers them all.
template <class Problem>
Outcome run(Queue& queue, Kernel kernel, const Problem& p, Receipt receipt = {});

// Waits for the queue.
gm_certificate read_certificate(const Queue& queue, const Receipt& receipt);

void* allocate(const Queue& queue, size_t bytes);
void deallocate(const Queue& queue, void* pointer);
// Gives back every GPU's scratch that is not in use.
void release_memory(const Queue& queue);

// Each fails with the reason if its subject is missing.
std::string describe_gpu();
std::string describe_cublas();

}  // namespace gm::gpu
