#include "api/dispatch.h"

#include <cinttypes>
#include <cstdio>

#include "core/placement.h"
#include "core/route.h"
#include "host/host.h"
#include "host/openblas_library.h"
#include "host/verifier.h"
#include "staging/host_mirror.h"
#include "staging/staging.h"

namespace gm {
namespace {

template <class T>
Residence residence_of(const Operands<T>& p) {
  Residence residence{Memory::kUntouched, Memory::kUntouched, Memory::kUntouched};
  const bool all_ordinary = !gpu::driver_is_loaded();  // asked once, as it takes a lock
  const auto memory_of = [&](const T* pointer) {
    if (all_ordinary) return Memory::kOrdinary;
    const auto [memory, device] = gpu::locate(pointer);
    if (device >= 0 && residence.device >= 0 && device != residence.device) {
      fail(GM_INVALID_ARGUMENT, "the arrays are on GPUs ", residence.device, " and ", device,
           ", but a call runs on one GPU");
    }
    if (kIsComplex<T> && memory >= Memory::kManaged &&
        reinterpret_cast<uintptr_t>(pointer) % sizeof(T) != 0) {
      fail(GM_INVALID_ARGUMENT, "an array in GPU memory is at ", static_cast<const void*>(pointer),
           ", but there a complex number needs an address that is a multiple of ", sizeof(T));
    }
    residence.device = std::max(residence.device, device);
    return memory;
  };
  if (p.reads_inputs()) {
    residence.a = memory_of(p.a.data);
    residence.b = memory_of(p.b.data);
  }
  residence.c = memory_of(p.c.data);
  return residence;
}

// One call, from its route to its result.
template <class Problem>
class Call {
 public:
  Call(ThreadState& thread, const Problem& p)
      : thread_(thread), p_(p), shape_(shape_of(p)), residence_(residence_of(p)) {
    // Ordinary memory has no ties to the stream, and a small call on it must not start CUDA. So it
    // is routed for an assumed GPU first.
    if (residence_.all(Memory::kOrdinary)) {
      route_ = choose_route(shape_, residence_, options_, {host::thread_count(), Card{}});
      if (!runs_on_gpu(route_.kernel)) return;
    }
    try {
      queue_.emplace(thread_.stream, residence_.device, options_.scratch);
    } catch (const Failure&) {
      if (!host_may_take_over()) throw;
      const char* reason = gpu::why_no_gpu();
      route_ = host_route(shape_, options_, reason != nullptr ? reason : "the GPU failed");
      return;
    }
    route_ = choose_route(shape_, residence_, options_, {host::thread_count(), queue_->card()});
  }

  void run(const char* routine) {
    if (capturing()) check_capturable();
    if (!runs_on_gpu(route_.kernel) && caller_takes_host_work()) {
      decline();
    } else if (options_.verify && !capturing()) {
      compute_and_verify();
    } else {
      compute();
    }
    if (options_.log) log(routine);
  }

 private:
  bool capturing() const {
    return queue_ ? queue_->capturing() : gpu::is_capturing(thread_.stream);
  }
  bool host_may_take_over() const {
    return caller_takes_host_work() ||
           (!insists_on_gpu(options_) && !residence_.any(Memory::kDevice));
  }
  // The kernel option can still force one of the library's own host kernels.
  bool caller_takes_host_work() const {
    return thread_.declines_host_work && !residence_.any(Memory::kDevice) &&
           (!options_.kernel || runs_on_gpu(*options_.kernel));
  }
  void decline() const {
    thread_.route = "host declined";
    thread_.why_declined = route_.reason;
  }

  void check_capturable() const {
    if (!residence_.all(Memory::kDevice) || !runs_on_gpu(route_.kernel)) {
      fail(GM_INVALID_ARGUMENT, "the stream is being captured, so every array must be in device ",
           "memory and the backend must not be the host");
    }
  }

  // A failed GPU has no more work to wait for, and must not stop the host's.
  void await_earlier_work() const try {
    if (queue_ && !residence_.all(Memory::kOrdinary)) queue_->wait();
  } catch (const Failure&) {
    if (!host_may_take_over() || residence_.any(Memory::kManaged)) throw;
  }

  void compute() {
    gpu::Outcome outcome{route_.kernel};
    if (runs_on_gpu(route_.kernel) && residence_.all(Memory::kDevice)) {
      outcome = gpu::run(*queue_, route_.kernel, p_);
    } else if (runs_on_gpu(route_.kernel)) {
      const staging::Result staged = staging::run(
          *queue_, options_, p_, residence_, host_may_take_over(), {}, caller_takes_host_work());
      route_ = staged.route;
      if (staged.left_to_caller) return decline();
      outcome = staged.outcome;
    } else if (residence_.any(Memory::kDevice)) {
      const staging::HostMirror mirror(*queue_, p_, residence_);
      host::run(route_.kernel, mirror.problem());
      mirror.send_output();
    } else {
      await_earlier_work();
      host::run(route_.kernel, p_);
    }
    if (outcome.kernel != route_.kernel)
      route_ = {outcome.kernel, "too little scratch, or no cuBLAS"};
    if (route_.kernel == Kernel::kOpenBlas) {
      if (const char* reason = host::why_openblas_is_avoided())
        route_ = {Kernel::kHostLoop, reason};
    }
    thread_.route = route_name(route_.kernel);
    thread_.receipt = outcome.receipt;
    if (residence_.device >= 0) thread_.device = residence_.device;
  }

  void compute_and_verify() {
    std::optional<staging::HostMirror<Problem>> mirror;
    if (queue_) mirror.emplace(*queue_, p_, residence_);
    const Problem& on_host = mirror ? mirror->problem() : p_;
    const host::Verifier<Problem> verifier(on_host);
    compute();
    if (thread_.why_declined != nullptr) return;
    if (mirror && residence_.c == Memory::kDevice) mirror->fetch_output();
    verifier.check(on_host.c.as_const(), p_.c);
  }

  // The shape is the normal form's, in which a row-major call has m and n, and A and B, swapped.
  void log(const char* routine) const {
    const auto name = [](Memory memory) { return kMemoryNames[static_cast<int>(memory)]; };
    const NoCancel no_cancel;
    std::fprintf(stderr,
                 "gpumat: %s column-major %c%c m=%" PRId64 " n=%" PRId64 " k=%" PRId64
                 " batch=%" PRId64 " a=%s b=%s c=%s -> %s (%s)\n",
                 routine, shape_.a_column_major ? 'N' : 'T', shape_.b_column_major ? 'N' : 'T',
                 shape_.m, shape_.n, shape_.k, shape_.batch, name(residence_.a), name(residence_.b),
                 name(residence_.c), thread_.route, route_.reason);
  }

  ThreadState& thread_;
  const Problem& p_;
  const Options options_ = current_options();
  const Shape shape_;
  const Residence residence_;
  std::optional<gpu::Queue> queue_;
  Route route_{};
};

template <class Problem>
[[gnu::noinline]] void route_and_run(ThreadState& thread, const char* routine, const Problem& p) {
  Call<Problem>(thread, p).run(routine);
}

// Routing takes longer than a small product, and several times as long once a gemv has swept the
// caches. So it is skipped where its outcome is certain.
template <class T>
bool is_sure_to_stay_on_host(const ThreadState& thread, const Product<T>& p) {
  if (!is_light(p.m(), p.n(), p.k()) || p.batch > 1 || thread.declines_host_work) return false;
  return !options_steer_or_watch() && host::why_openblas_is_avoided() == nullptr &&
         !gpu::driver_is_loaded();
}

}  // namespace

template <class Problem>
void dispatch(ThreadState& thread, const char* routine, const Problem& p) {
  if constexpr (std::is_same_v<Problem, Product<typename Problem::Element>>) {
    if (is_sure_to_stay_on_host(thread, p)) {
      const bool tiny = is_tiny(kIsComplex<typename Problem::Element>, p.m(), p.n(), p.k());
      const Kernel kernel = tiny ? Kernel::kHostLoop : Kernel::kOpenBlas;
      host::run(kernel, p);
      thread.route = route_name(kernel);
      return;
    }
  }
  route_and_run(thread, routine, p);
}

#define GM_INSTANTIATE(Problem) template void dispatch(ThreadState&, const char*, const Problem&);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

void dispatch(ThreadState& thread, const char* routine, const NothingToDo& /*nothing*/) {
  const Options options = current_options();
  thread.route = "host none";
  if (!options.log) return;
  const NoCancel no_cancel;
  std::fprintf(stderr, "gpumat: %s -> host none (nothing to do)\n", routine);
}

}  // namespace gm
