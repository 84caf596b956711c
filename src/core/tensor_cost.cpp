#include "core/tensor_cost.h"

#include <algorithm>

namespace gm {
namespace {

// Rates sustained by an H100 SXM, from `gpumat bench`. Only their ratios matter.
constexpr double kCublasFlops = 53e12;
constexpr double kFp16Flops = 660e12;
constexpr double kInt8Flops = 1550e12;
constexpr double kBytesPerSecond = 2.7e12;

// Between the 14 that most data needs and the 15 that skewed data needs.
constexpr double kModuli = 14.5;

// cuBLAS's launch, first loads and last stores.
constexpr double kCublasFixedSeconds = 4e-6;

struct Sizes {
  double m, n, k;

  double flops() const { return 2 * m * n * k; }
  double inputs() const { return (m + n) * k; }
};

Sizes sizes_of(int64_t m, int64_t n, int64_t k) {
  return {static_cast<double>(m), static_cast<double>(n), static_cast<double>(k)};
}

// A tile costs the same whether or not it is full.
Sizes padded(int64_t m, int64_t n, int64_t k, int64_t m_unit, int64_t n_unit, int64_t k_unit) {
  return sizes_of(round_up(m, m_unit), round_up(n, n_unit), round_up(k, k_unit));
}

double cublas_seconds(const Sizes& s, int element_bytes) {
  const double memory = (s.inputs() + s.m * s.n) * element_bytes / kBytesPerSecond;
  // In float it does not hide a tile's first loads and last stores, which take as long as 64 of k.
  const double exposed_depth = element_bytes == sizeof(float) ? 64 : 0;
  return std::max(2 * s.m * s.n * (s.k + exposed_depth) / kCublasFlops, memory);
}

double fp16_seconds(int64_t m, int64_t n, int64_t k) {
  constexpr double kFixedSeconds = 15e-6;  // four kernels in a row
  const Sizes s = sizes_of(m, n, k);
  // Inputs are read twice and written once. The mainloop reads them again, and writes C.
  const double packing = 12 * s.inputs() / kBytesPerSecond;
  const double mainloop = std::max(3 * padded(m, n, k, 128, 256, 32).flops() / kFp16Flops,
                                   4 * s.inputs() / kBytesPerSecond);
  return kFixedSeconds + packing + mainloop + 4 * s.m * s.n / kBytesPerSecond;
}

double residue_seconds(int64_t m, int64_t n, int64_t k, bool strassen) {
  constexpr double kFixedSeconds = 20e-6;  // seven kernels in a row
  constexpr double kEpilogueDepth = 256;   // a tile's epilogue takes as long as this much of k
  const int64_t cuts = strassen ? 2 : 1;
  const double planes = kModuli * (strassen ? 7 : 1);
  const Sizes s = sizes_of(m, n, k);
  Sizes block = padded(ceil_div(m, cuts), ceil_div(n, cuts), ceil_div(k, cuts), 256, 256, 128);
  // The inputs are read twice; their residues are written, and those of C read back.
  const double bytes =
      17 * s.inputs() + 8 * s.m * s.n + planes * (block.inputs() + block.m * block.n);
  const double rereading = planes * block.inputs() / kBytesPerSecond;
  block.k += kEpilogueDepth;
  return kFixedSeconds + bytes / kBytesPerSecond +
         std::max(planes * block.flops() / kInt8Flops, rereading);
}

}  // namespace

std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape, const Card& /*card*/) {
  if (shape.k < kLeastSchemeDepth) return std::nullopt;
  const auto [m, n, k] = std::array{shape.m, shape.n, shape.k};
  // A scheme takes a batch one product at a time, while cuBLAS starts once.
  const double to_beat = cublas_seconds(sizes_of(m, n, k), shape.element_bytes) +
                         kCublasFixedSeconds / static_cast<double>(shape.batch);
  if (shape.element_bytes == sizeof(float)) {
    return fp16_seconds(m, n, k) < to_beat ? std::optional(Kernel::kFp16Split) : std::nullopt;
  }
  const double direct = residue_seconds(m, n, k, false);
  const double strassen = residue_seconds(m, n, k, true);
  if (std::min(direct, strassen) >= to_beat) return std::nullopt;
  return strassen < direct ? Kernel::kInt8Strassen : Kernel::kInt8Residue;
}

double residue_cost(int64_t m, int64_t n, int64_t k, bool strassen) {
  return residue_seconds(m, n, k, strassen) / cublas_seconds(sizes_of(m, n, k), sizeof(double));
}

}  // namespace gm
