// Times are in microseconds, and were fitted to those of random shapes on an H100 SXM. Eight in ten
// of the schemes' lie within 16% of the model. cuBLAS's vary more, so its model is of a good case.
#include "core/tensor_cost.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

constexpr double kClusters = 66;  // of two multiprocessors

double units(double size, double unit) { return std::ceil(size / unit); }
double moving(double bytes, double terabytes_per_second) {
  return bytes / terabytes_per_second * 1e-6;
}

// One product of a batch.
struct Work {
  const Shape& shape;
  double m = static_cast<double>(shape.m), n = static_cast<double>(shape.n);
  double k = static_cast<double>(shape.k), batch = static_cast<double>(shape.batch);
  double parts = shape.is_complex ? 2 : 1;  // a complex product's real one has twice the m and k
  double share = shape.is_triangle ? 0.5 : 1;

  // A real triangle's operands are the same rows.
  bool packs_once() const { return shape.is_triangle && !shape.is_complex; }
  double bytes_of(double rows) const { return rows * k * shape.element_bytes; }
  double real_rows() const { return packs_once() ? n : parts * m + n; }
  double output_bytes() const { return m * n * share * shape.element_bytes; }
  double old_output_bytes() const { return shape.reads_output ? output_bytes() : 0; }

  double tiles(double height, double width) const {
    const double down = units(m, height);
    const double across = units(n, width);
    return shape.is_triangle ? (down * across + std::max(down, across)) / 2 : down * across;
  }
};

double cublas_time(const Work& w) {
  struct Traits {
    double start, teraflops;
    double end_depth;  // a tile's first loads and last stores take as long as so much of k
    // syrk's tiles end more slowly. And it does not split k, so a term takes the larger of a fixed
    // time and a time for each row, however few tiles there are.
    double syrk_end_depth, syrk_term, syrk_term_row;
  };
  constexpr Traits kTraits[2][2]{{{9.5, 45, 15, 60, 0.08, 0}, {8.4, 52, 6, 15, 0.029, 1.3e-4}},
                                 {{10, 56, 33, 33, 0.0095, 3.3e-5}, {6, 55, 36, 36, 0.019, 8e-5}}};
  const Shape& s = w.shape;
  const Traits& traits = kTraits[s.in_double() ? 1 : 0][s.is_complex ? 1 : 0];
  const double entries = units(w.m, 32) * units(w.n, 32) * 32 * 32 * w.share;
  const double depth = w.k + (s.is_triangle ? traits.syrk_end_depth : traits.end_depth);
  double sums = 2e-6 * w.parts * w.parts * entries * depth / traits.teraflops;
  // Its best dgemm needs columns that are aligned to 16 bytes.
  if (s.in_double() && !s.is_complex && (s.m | s.n | s.k) % 2 != 0) sums *= 1.25;
  const double work = w.batch * (sums + moving(w.old_output_bytes(), 3.5));
  const double term = s.is_triangle ? std::max(traits.syrk_term, traits.syrk_term_row * w.n) : 0;
  return traits.start + std::max(work, term * w.k);
}

// Of the survey, and before it the real copies of complex operands. A launch takes `items`.
double check_time(const Work& w, double items) {
  const double busy = std::min(1.0, units(w.real_rows(), 32) * items / 32);
  const double survey = moving(items * w.bytes_of(w.real_rows()), 3 * busy);
  if (!w.shape.is_complex) return survey;
  const double copies = w.bytes_of(3 * w.m + (w.shape.is_triangle ? 2 : 1) * w.n);
  return survey + (w.shape.is_triangle ? 8 : 2) + moving(items * copies, 2.3);
}

double fp16_time(const Work& w) {
  constexpr double kLaunches = 11.3;
  constexpr double kStep = 0.635 / 128;  // for each column of a tile
  constexpr double kEpilogueSteps = 7.6;
  const double steps = units(w.parts * w.k, 32);
  // The tiles of the last round are split along k, as far as there are idle clusters.
  const auto mainloop = [&](double width) {
    const double tiles = w.tiles(width / w.parts, 256) * w.batch;
    const double rounds = units(tiles, kClusters);
    const double last = tiles - (rounds - 1) * kClusters;
    const double splits =
        std::max(1.0, std::min(std::floor(kClusters / last), std::sqrt(steps / 2)));
    return ((rounds - 1 + 1 / splits) * steps + rounds * kEpilogueSteps + splits / 4) * width *
           kStep;
  };
  const double packed = moving(w.batch * w.bytes_of(w.real_rows()), 1);
  const double busy = std::max(std::min({mainloop(128), mainloop(160), mainloop(192)}), packed);
  return kLaunches + busy + moving(w.batch * w.old_output_bytes(), 3.3);
}

double residue_time(const Work& w, bool strassen) {
  constexpr double kLaunches = 23;
  constexpr double kStep = 0.64;  // at the power limit
  constexpr double kEpilogueSteps = 1;
  const double cuts = strassen ? 2 : 1;
  const double planes =
      least_moduli(w.shape.in_double(), w.shape.is_complex) * w.parts * (strassen ? 7 : 1);
  const double residue_bytes = planes / (cuts * cuts);  // for each element
  // Strassen's products cover the whole square.
  const double tiles = strassen ? units(w.m, 512) * units(w.n, 512) : w.tiles(256, 256);
  const double rows = w.packs_once() && !strassen ? w.n : w.m + w.n;
  const double pack = moving(w.bytes_of(rows) + rows * w.k * residue_bytes, 2.6);
  const double mainloop =
      units(planes * tiles, kClusters) * (units(w.k, 128 * cuts) + kEpilogueSteps) * kStep;
  const double rebuild =
      moving(w.output_bytes() + w.old_output_bytes() + w.m * w.n * w.share * residue_bytes, 2.1);
  return w.batch * (kLaunches + pack + mainloop + rebuild);
}

double time_after_check(Kernel scheme, const Work& w) {
  if (scheme == Kernel::kFp16Split) return fp16_time(w);
  return residue_time(w, scheme == Kernel::kInt8Strassen);
}

double scheme_time(Kernel scheme, const Work& w) {
  const double items = scheme == Kernel::kFp16Split ? w.batch : 1;
  return check_time(w, items) * w.batch / items + time_after_check(scheme, w);
}

// About the least that the type's plainest scheme needs. Halves take the room of the inputs.
// Residues take a byte for each of 16 moduli, of B and of a panel of A and C.
double scratch_needed(const Work& w) {
  constexpr double kFixed = 32 << 20;
  const double panel = std::min(w.m, 2048.0);
  const double residues = 16 * w.parts * ((w.n + panel) * w.k + w.n * panel);
  return kFixed + (w.shape.in_double() ? residues : w.bytes_of(w.real_rows())) * w.parts;
}

}  // namespace

bool has_scheme(Kernel scheme, const Shape& shape) {
  return scheme == Kernel::kFp16Split ? !shape.in_double() : shape.in_double() || shape.is_complex;
}

std::optional<Kernel> scheme_that_beats_cublas(const Shape& shape) {
  constexpr double kHostTime = 19;  // of a scheme's launches
  // For the models' errors, and for data that needs the second bound and another modulus.
  constexpr double kLead = 1.1;
  const Work w{shape};
  double to_beat = cublas_time(w) / kLead;
  std::optional<Kernel> best;
  if (w.parts * w.k < kLeastSchemeDepth || to_beat < kHostTime) return best;
  for (const Kernel scheme : {Kernel::kFp16Split, Kernel::kInt8Residue, Kernel::kInt8Strassen}) {
    if (!has_scheme(scheme, shape)) continue;
    const double time = scheme_time(scheme, w);
    if (time >= to_beat) continue;
    to_beat = time;
    best = scheme;
  }
  return best;
}

double product_seconds(const Shape& shape, int64_t scratch) {
  const double native = 1e-6 * cublas_time(Work{shape});
  Shape block = shape;
  while (scratch_needed(Work{block}) > static_cast<double>(scratch)) {
    int64_t& side = block.m > block.n ? block.m : block.n;
    int64_t& longest = side > block.k ? side : block.k;
    if (longest <= kLeastSchemeDepth) return native;
    longest = ceil_div<int64_t>(longest, 2);
  }
  if (!scheme_that_beats_cublas(block)) return native;
  const Kernel scheme = shape.in_double() ? Kernel::kInt8Residue : Kernel::kFp16Split;
  return 1e-6 * scheme_time(scheme, Work{block}) * shape.flops() / block.flops();
}

double scheme_cost(Kernel scheme, const Shape& shape) {
  constexpr double kFallbackTeraflops = 48;
  constexpr double kFallbackEndDepth = 64;
  const Work w{shape};
  const double flops = shape.flops() * (1 + kFallbackEndDepth / w.k);
  return time_after_check(scheme, w) / (1e-6 * flops / kFallbackTeraflops);
}

}  // namespace gm
