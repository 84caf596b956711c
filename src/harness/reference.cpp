#include "harness/reference.h"

#include "harness/for_each.h"
#include "harness/type.h"

namespace gm::harness {
namespace {

// The `count` values that make_task(address) writes.
template <class Value, class MakeTask>
std::vector<Value> collect(Memory memory, int64_t count, int64_t elements_each,
                           MakeTask make_task) {
  std::vector<Value> values(count);
  if (!is_on_gpu(memory) || count == 0) {
    for_each(Memory::kOrdinary, count, make_task(values.data()), elements_each);
    return values;
  }
  const Buffer on_gpu(Memory::kDevice, count * sizeof(Value));
  for_each(memory, count, make_task(on_gpu.as<Value>()));
  device::queue_copy(values.data(), on_gpu.as<Value>(), on_gpu.bytes());
  device::wait();
  return values;
}

template <class T>
std::vector<T> gather(Memory memory, const Sample& sample, const View<const T>& c) {
  return collect<T>(memory, sample.count, 1, [&](T* values) {
    return GatherTask<T>{sample, c, values};
  });
}

}  // namespace

template <class Problem>
Reference<Problem>::Reference(Memory memory, const Problem& p, int64_t entries)
    : sample_{p.m(), p.n(), p.batch, std::min(entries, p.m() * p.n() * p.batch), p.c.region},
      exact_(sample_.count) {
  const int64_t terms = p.reads_inputs() ? factors(p, Entry{}).a.size() : 0;
  const double alpha_size = size_of(p.alpha);
  underflow_ = static_cast<double>(classical_bound(kTypeOf<T>, terms)) * std::max(1.0, alpha_size) *
               Limits::denorm_min();
  if (sample_.count == 0) return;

  const int64_t busy_threads = is_on_gpu(memory) ? 1 << 17 : 1;
  const int64_t parts = std::min(terms, ceil_div(busy_threads, sample_.count));
  const auto sums = collect<ExactSum>(memory, sample_.count * parts, terms, [&](ExactSum* out) {
    return SumTask<Problem>{sample_, p, parts, out};
  });
  const std::vector<T> before =
      p.reads_output() ? gather(memory, sample_, p.c.as_const()) : std::vector<T>(sample_.count);

  for (int64_t index = 0; index < sample_.count; ++index) {
    ExactSum sum;
    for (int64_t part = 0; part < parts; ++part) sum.add(sums[index * parts + part]);
    ExactSum& exact = exact_[index];
    const Entry entry = sample_[index];
    const bool is_real = p.c.region.is_real_at(entry.i, entry.j);
    exact.add_product(p.beta, is_real ? T(real_part(before[index])) : before[index]);
    const double magnitude = exact.magnitude + alpha_size * sum.magnitude;
    exact.add_product(Wide<T>(p.alpha), rounded_to<Wide<T>>({sum.re.high, sum.im.high}));
    exact.add_product(Wide<T>(p.alpha), rounded_to<Wide<T>>({sum.re.low, sum.im.low}));
    exact.magnitude = sum.magnitude <= Limits::max() ? magnitude : INFINITY;
  }
}

template <class Problem>
double Reference<Problem>::error(Memory memory, const View<const T>& result) const {
  constexpr double kUnit = Limits::epsilon() / 2;
  const std::vector<T> computed = gather(memory, sample_, result);
  double worst = 0;
  for (int64_t index = 0; index < sample_.count; ++index) {
    const ExactSum& exact = exact_[index];
    if (!(exact.magnitude <= Limits::max())) continue;
    const double distance = std::hypot(exact.re.distance_to(real_part(computed[index])),
                                       exact.im.distance_to(imaginary_part(computed[index])));
    if (!std::isfinite(distance)) return INFINITY;
    const double miss = distance - std::min(underflow_, exact.magnitude);
    if (miss > 0) worst = std::max(worst, miss / exact.magnitude / kUnit);
  }
  return worst;
}

#define GM_INSTANTIATE(T)                \
  template class Reference<Product<T>>;  \
  template class Reference<Hadamard<T>>; \
  template class Reference<Dot<T>>;
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::harness
