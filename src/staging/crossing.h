// The way of a block between the caller's array and the GPU. It has two legs: the crew's, between
// the array and a pinned buffer, and the bus's.
#pragma once
#include "gpu/gpu.h"
#include "host/crew.h"
#include "staging/host_block.h"

namespace gm::staging {

enum class Direction : uint8_t { kToGpu, kToHost };

struct Transfer {
  HostBlock host;
  std::byte* device;   // holds the packed form
  bool pinned;         // so its pages are resident
  bool direct;         // the GPU copies it whole, with no buffer between
  Stores stores;       // for the way there
  const Merge* merge;  // for the way back
};

// Bytes [first, first + count) of a transfer's packed form.
struct Crossing {
  Direction direction;
  Transfer transfer;
  int64_t first, count;
  std::byte* buffer;

  bool ends_transfer() const { return first + count == transfer.host.bytes(); }
  void start_crew(host::Job& job) const;  // this must outlive the job's work
  void start_bus(const gpu::Queue& queue) const;
};

}  // namespace gm::staging
