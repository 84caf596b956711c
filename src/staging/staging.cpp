#include "staging/staging.h"

#include "core/route.h"
#include "host/host.h"
#include "staging/dense_copy.h"

namespace gm::staging {
namespace {

bool needs_copy(Memory memory) { return memory == Memory::kOrdinary || memory == Memory::kPinned; }

}  // namespace

template <class Problem>
gpu::Outcome run(gpu::Queue& queue, Kernel kernel, const Problem& p, const Residence& residence,
                 bool host_may_finish) {
  using T = typename Problem::Element;
  const auto room = [&](const auto& view, Memory memory) {
    return needs_copy(memory) ? round_up<int64_t>(dense_elements(view, p.batch), 64) : 0;
  };
  const int64_t a_room = room(p.a, residence.a);
  const int64_t b_room = room(p.b, residence.b);
  const int64_t bytes = (a_room + b_room + room(p.c, residence.c)) * int64_t{sizeof(T)};
  bool output_touched = !needs_copy(residence.c);
  try {
    const gpu::Scratch scratch(queue, bytes);
    if (bytes > 0 && !scratch) {
      fail(GM_OUT_OF_MEMORY, "the GPU has no room for ", bytes, " bytes of host arrays");
    }
    T* storage = static_cast<T*>(scratch.data());
    const auto send = [&](const View<const T>& view, bool read, int64_t offset) {
      const View<T> twin = dense_twin(view, storage + offset);
      if (read) copy(queue, twin, view, p.batch);
      return twin;
    };
    Problem staged = p;
    if (needs_copy(residence.a)) staged.a = send(p.a, true, 0).as_const();
    if (needs_copy(residence.b)) staged.b = send(p.b, true, a_room).as_const();
    if (needs_copy(residence.c)) staged.c = send(p.c.as_const(), p.reads_output(), a_room + b_room);
    const gpu::Outcome outcome = gpu::run(queue, kernel, staged);
    queue.wait();
    output_touched = true;
    if (needs_copy(residence.c)) copy(queue, p.c, staged.c.as_const(), p.batch);
    queue.wait();
    return outcome;
  } catch (const Failure&) {
    if (!host_may_finish || output_touched) throw;
  }
  const Kernel on_host = host_route(shape_of(p), {}, "").kernel;
  host::run(on_host, p);
  return {on_host};
}

#define GM_INSTANTIATE(Problem) \
  template gpu::Outcome run(gpu::Queue&, Kernel, const Problem&, const Residence&, bool);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::staging
