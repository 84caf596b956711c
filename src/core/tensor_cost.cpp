#include "core/tensor_cost.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

// Rates sustained by an H100 SXM, from `gpumat bench`. Only their ratios matter.
constexpr double kCublasFlops = 53e12;
constexpr double kFp16Flops = 660e12;
constexpr double kInt8Flops = 1550e12;
constexpr double kBytesPerSecond = 2.7e12;

// Between the 14 that most data needs and the 15 that skewed data needs.
constexpr double kModuli = 14.5;

// One real product. If C is a triangle, only a share of its tiles is computed.
struct Work {
  double m, n, k;
  double share = 1;

  double inputs() const { return (m + n) * k; }
  double outputs() const { return m * n * share; }
  double flops() const { return 2 * outputs() * k; }
  // A tile costs the same whether or not it is full.
  Work padded(double m_unit, double n_unit, double k_unit) const {
    const auto pad = [](double size, double unit) { return std::ceil(size / unit) * unit; };
    return {pad(m, m_unit), pad(n, n_unit), pad(k, k_unit),
            share < 1 ? std::min(1.0, share + n_unit / n) : 1};
  }
};

Work work_of(int64_t m, int64_t n, int64_t k) {
  return {static_cast<double>(m), static_cast<double>(n), static_cast<double>(k)};
}

double cublas_seconds(const Work& work, bool in_double) {
  const double memory = (work.inputs() + work.outputs()) * (in_double ? 8 : 4) / kBytesPerSecond;
  // In float it does not hide a tile's first loads and last stores, which take as long as 32 of k.
  return std::max(2 * work.outputs() * (work.k + (in_double ? 0 : 32)) / kCublasFlops, memory);
}

double fp16_seconds(const Work& work) {
  constexpr double kFixedSeconds = 15e-6;  // four kernels in a row
  // Inputs are read twice and written once. The mainloop reads them again, and writes C.
  const double packing = 12 * work.inputs() / kBytesPerSecond;
  const double mainloop = std::max(3 * work.padded(128, 256, 32).flops() / kFp16Flops,
                                   4 * work.inputs() / kBytesPerSecond);
  return kFixedSeconds + packing + mainloop + 4 * work.outputs() / kBytesPerSecond;
}

double residue_seconds(const Work& work, bool strassen) {
  constexpr double kFixedSeconds = 20e-6;  // seven kernels in a row
  constexpr double kEpilogueDepth = 256;   // a tile's epilogue takes as long as this much of k
  const double planes = kModuli * (strassen ? 7 : 1);
  Work block = (strassen ? Work{work.m / 2, work.n / 2, work.k / 2} : work).padded(256, 256, 128);
  // The inputs are read twice; their residues are written, and those of C read back.
  const double bytes =
      17 * work.inputs() + 8 * work.outputs() + planes * (block.inputs() + block.outputs());
  const double rereading = planes * block.inputs() / kBytesPerSecond;
  block.k += kEpilogueDepth;
  return kFixedSeconds + bytes / kBytesPerSecond +
         std::max(planes * block.flops() / kInt8Flops, rereading);
}

}  // namespace

std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape, const Card& /*card*/) {
  if (shape.k < kLeastSchemeDepth) return std::nullopt;
  const int parts = shape.is_complex ? 2 : 1;
  Work work = work_of(parts * shape.m, shape.n, parts * shape.k);
  work.share = shape.is_triangle ? 0.5 : 1;
  // cuBLAS's launch, first loads and last stores. A scheme pays its own for each product of a
  // batch.
  const double start = (shape.in_double() ? 4e-6 : 8e-6) / static_cast<double>(shape.batch);
  // Complex operands are first copied into real ones.
  const double embedding =
      shape.is_complex ? 5e-6 + work.inputs() * shape.element_bytes / kBytesPerSecond : 0;
  const double to_beat = start + cublas_seconds(work, shape.in_double()) - embedding;
  if (!shape.in_double())
    return fp16_seconds(work) < to_beat ? std::optional(Kernel::kFp16Split) : std::nullopt;
  const double direct = residue_seconds(work, false);
  const double strassen = residue_seconds(work, true);
  if (std::min(direct, strassen) >= to_beat) return std::nullopt;
  return strassen < direct ? Kernel::kInt8Strassen : Kernel::kInt8Residue;
}

double residue_cost(int64_t m, int64_t n, int64_t k, bool strassen) {
  return residue_seconds(work_of(m, n, k), strassen) / cublas_seconds(work_of(m, n, k), true);
}

}  // namespace gm
