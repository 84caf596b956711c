#include "cli/measure.h"

#include "harness/data.h"
#include "harness/device.h"

namespace gm::cli {
namespace {

namespace device = harness::device;
using harness::Family;
using harness::Operand;

// Bytes read plus bytes written, by a copy that is far larger than any cache.
double measure_copy_rate() {
  constexpr size_t kMostBytes = size_t{1} << 30;
  constexpr double kSeconds = 0.03;
  const size_t bytes = std::min(kMostBytes, device::free_bytes() / 4);
  const harness::Buffer from(Memory::kDevice, bytes);
  const harness::Buffer to(Memory::kDevice, bytes);
  const Work copy = [&] { device::queue_copy(to.as<char>(), from.as<char>(), bytes); };
  copy();
  return 2 * static_cast<double>(bytes) / time_in_turns({copy}, true, kSeconds)[0];
}

bool is_memory_bound(const Case& c) {
  constexpr double kPastTheCache = 128e6;
  constexpr double kFlopsPerByte = 10;
  return c.bytes() >= kPastTheCache && c.flops() <= kFlopsPerByte * c.bytes();
}

// A GPU makes a large host array and sends it over ten times faster than the host makes it.
template <class T>
void fill_array(const Case& c, const Call<T>& call, size_t array, Family family, uint64_t seed) {
  constexpr size_t kLarge = size_t{8} << 20;
  const Operand operand = array == 1 ? Operand::kB : Operand::kA;
  const size_t bytes = call.bytes(array);
  if (harness::is_on_gpu(c.memory) || bytes < kLarge || !device::has_gpu() ||
      bytes > device::free_bytes() / 2) {
    harness::fill(c.memory, family, operand, seed, call.view(array), c.batch);
    return;
  }
  const harness::Buffer on_gpu(Memory::kDevice, bytes);
  harness::fill(Memory::kDevice, family, operand, seed, c.storage()[array].view(on_gpu.as<T>()),
                c.batch);
  device::queue_copy(call.lowest(array), on_gpu.as<T>(), bytes);
  device::wait();
}

}  // namespace

template <class Problem>
Measurement Meter::measure_as(const Case& c, double seconds) {
  using T = typename Problem::Element;
  const Call<T> call(c, workspace_.arrays<T>(c.memory, c));
  fill_array(c, call, 0, c.family, method_.seed);
  if (!c.is_rank_update()) fill_array(c, call, 1, c.family, method_.seed);
  const auto reset_output = [&] { fill_array(c, call, 2, Family::kUniform, ~method_.seed); };
  reset_output();
  const harness::Reference reference(c.memory, Problem{call.operands()}, method_.entries);
  const auto error = [&] { return reference.error(c.memory, call.view(2).as_const()); };

  // The calls that give E are also the warm-up.
  Measurement result;
  call.run();
  std::vector<Work> works{[&call] { call.run(); }};
  std::vector<Score> scores{{gm_last_route(), 0, error()}};
  require(gm_last_certificate(&result.certificate));
  for (const Peer peer : method_.peers) {
    const char* name = name_in(kPeerNames, peer);
    try {
      const Work work = peer_work(peer, c, call, workspace_);
      if (!work) continue;
      reset_output();
      work();
      scores.push_back({name, 0, error()});
      works.push_back(work);
    } catch (const Failure& failure) {
      result.warnings.push_back(text("the peer ", name, " is left out: ", failure.what()));
    }
  }

  const std::vector<double> times = time_in_turns(works, c.memory == Memory::kDevice, seconds);
  for (size_t index = 0; index < scores.size(); ++index) {
    scores[index].seconds = times[index];
    if (index > 0 && (!result.best_peer || times[index] < result.best_peer->seconds)) {
      result.best_peer = scores[index];
    }
  }
  result.ours = scores[0];
  return result;
}

template <class T>
Measurement Meter::measure_in(const Case& c, double seconds) {
  if (c.routine == Routine::kHad) return measure_as<Hadamard<T>>(c, seconds);
  if (c.is_dot()) return measure_as<Dot<T>>(c, seconds);
  return measure_as<Product<T>>(c, seconds);
}

Measurement Meter::measure(const Case& c, double seconds) {
  if (!c.kernel.empty()) require(gm_set_option("kernel", c.kernel.c_str()));
  const bool against_copy = c.memory == Memory::kDevice && is_memory_bound(c);
  try {
    Measurement result = harness::with_type(
        c.type, [&](auto zero) { return measure_in<decltype(zero)>(c, seconds); });
    if (against_copy) {
      if (!copy_bytes_per_second_) copy_bytes_per_second_ = measure_copy_rate();
      result.copy_bytes_per_second = copy_bytes_per_second_;
    }
    return result;
  } catch (const Failure&) {
    workspace_.clear();  // a case that did not fit must not crowd out the next
    throw;
  }
}

}  // namespace gm::cli
