// The limits come from timing every kernel, and cuBLAS, on thousands of random shapes on an H100.
// Where the two are close, cuBLAS gets the product: its speed varies more from shape to shape.
#include "core/thin_route.h"

#include <algorithm>

#include "core/few_terms_tiling.h"
#include "core/product_tiling.h"

namespace gm {
namespace {

// A product within any of these is faster in the library's own kernels. cuBLAS draws level sooner
// in double, where it has the tensor cores too.
struct Limits {
  double flops;
  int64_t terms, two_sizes, one_side;
  double triangle_flops;
  int64_t least_triangle_terms;
};

Limits limits_for(const Shape& s) {
  if (s.is_complex)
    return s.in_double() ? Limits{6e7, 8, 32, 1, 3e8, 64} : Limits{8e7, 16, 40, 16, 8e8, 64};
  // Only a long run repays the start of the wider kernels.
  if (s.in_double()) return {4e7, 16, 32, s.bytes() > 2e8 ? 16 : s.is_ragged ? 8 : 1, 2e8, 24};
  return {8e7, 40, 80, s.bytes() > 2e8 ? 32 : 16, 2e8, 48};
}

int64_t narrow_side(const Shape& s) { return std::min(s.m, s.n); }
int64_t wide_side(const Shape& s) { return std::max(s.m, s.n); }
// Of the larger input: whether its terms are adjacent in memory.
bool runs_along_k(const Shape& s) { return s.m >= s.n ? !s.a_column_major : s.b_column_major; }

// cuBLAS's gemv is at the ceiling on matrices that are large both ways, and aligned.
bool beats_gemv(const Shape& s) {
  const int64_t wide = wide_side(s);
  if (!s.suits_gemv && s.batch == 1) return true;
  if (s.bytes() <= (s.k <= 1024 ? 1e7 : 6e6) || wide <= 8 || s.k <= 64) return true;
  if (s.batch > 1) return wide <= 32 || s.batch >= 512;
  if (s.bytes() < 2.5e8 || s.is_complex) return false;
  return runs_along_k(s) ? !s.in_double() && s.k <= 512 : wide <= 2048 && s.is_ragged;
}

// cuBLAS's syrk never splits a long sum, and has no kernel for a short one.
bool beats_syrk(const Shape& s) {
  const int64_t side = wide_side(s);
  if (s.k <= kMostFewTerms && s.k > 8 && s.reads_output && side > 224 && side < 600) return false;
  if (s.k <= kMostFewTerms) return side <= 32 || !s.is_complex || (!s.in_double() && side >= 1024);
  // The schemes are faster on larger triangles.
  if (side <= 128 || (s.k >= 16 * side && side <= (s.in_double() ? 320 : 176))) return true;
  const Limits most = limits_for(s);
  return s.k >= most.least_triangle_terms && s.k <= 1024 && s.flops() <= most.triangle_flops;
}

const char* reason_for_own_kernel(const Shape& s) {
  if (s.is_triangle) return beats_syrk(s) ? "a small triangle, or one with few terms" : nullptr;
  if (narrow_side(s) == 1) return beats_gemv(s) ? "a vector, so bound by memory" : nullptr;
  if (s.is_complex && s.k == 1 && s.batch == 1 && s.bytes() > 4e6) return nullptr;  // it has ger
  const Limits most = limits_for(s);
  if (s.flops() <= most.flops) return "small, so one plain launch is fastest";
  const int64_t middle = std::clamp(s.k, narrow_side(s), wide_side(s));
  const bool thin =
      s.k <= most.terms || middle <= most.two_sizes || narrow_side(s) <= most.one_side;
  return thin ? "thin, so bound by memory" : nullptr;
}

// It has the least to plan, and stores whole sectors. But each warp first loads a tile of A, which
// only long columns repay.
bool suits_few_terms(const Shape& s) {
  if (s.k > kMostFewTerms) return false;
  // With many terms its tiles are wide, and a small product waits for each column of the old C.
  if (s.reads_output && s.k > 4 && s.bytes() <= (s.is_triangle ? 3e5 : 1e6)) return false;
  if (s.bytes() <= (narrow_side(s) >= 8 ? 4e5 : 1e5)) return !s.is_complex;
  const int64_t least_column_bytes = s.k <= 4 ? 256 : s.k <= 8 ? 512 : 768;
  if (s.m * s.element_bytes < least_column_bytes || s.n == 1) return false;
  if (!s.a_column_major && s.k > 8 && s.n <= (s.in_double() ? 24 : 32) && !s.is_triangle)
    return false;
  if (s.is_triangle) return true;
  // Sectors that have been read can be written in part.
  if (!s.is_complex)
    return !s.reads_output || !(has_short_columns(s) || (s.in_double() && s.k > 12));
  return !s.in_double() && s.k <= 8 && !s.reads_output;
}

// It starts more slowly than the tile kernels, and then reads A faster, above all if that is
// ragged.
bool suits_few_columns(const Shape& s) {
  const int64_t narrow = narrow_side(s);
  const int64_t wide = wide_side(s);
  const bool ragged_rows = s.is_ragged && runs_along_k(s);
  if (narrow == 1) {
    if (s.is_complex || s.batch > 1) return false;
    if (is_small(s)) return !runs_along_k(s) && wide >= 32 && s.k >= 3000;
    return !s.in_double() && ragged_rows && wide > 128 && s.k > 192;
  }
  if (is_small(s)) {
    const bool has_work = narrow > 16 && (s.in_double() || s.is_complex || !ragged_rows);
    return wide > 24 && s.k > (has_work ? (s.bytes() < 2e6 ? 512 : 256) : 1024);
  }
  if (s.is_complex) return s.k > 160 && wide > 40 && narrow > (s.in_double() ? 8 : 3);
  if (narrow > 16) return s.k > 160 && wide > 40;
  if (wide <= (ragged_rows ? 48 : 128)) return false;
  if (s.in_double()) return ragged_rows && narrow <= 3 && s.k > 4096;
  return runs_along_k(s) ? s.k > 160 && (ragged_rows || narrow > 6) : s.k > (narrow > 4 ? 44 : 160);
}

// An mma does 16 x 8 x 4 multiply-adds whether or not the product has that many, and in float each
// of its operands is converted first.
bool wastes_mma(const Shape& s) {
  const int64_t narrow = narrow_side(s);
  const int64_t wide = wide_side(s);
  if (narrow == 1 || std::max(wide, s.k) <= 8) return true;
  if (narrow <= 4 && std::min(wide, s.k) <= 8) return true;
  if (s.in_double()) return false;
  if (narrow <= 4 && (wide <= 32 || s.batch > 1)) return true;
  const bool reads_columns = !is_small(s) && !s.is_complex && wide > 128 && !runs_along_k(s);
  if (reads_columns && narrow <= 8 && s.k > 32 && s.k <= 64) return true;
  const int64_t padded = round_up<int64_t>(wide, 16) * round_up<int64_t>(narrow, 8);
  return s.batch > 1 && wide <= 16 && 10 * wide * narrow < 3 * padded;  // under 30% full
}

}  // namespace

std::optional<Route> thin_route(const Shape& shape, const Card& card) {
  const char* reason = reason_for_own_kernel(shape);
  if (reason == nullptr) return std::nullopt;
  if (suits_few_terms(shape)) return Route{Kernel::kFewTerms, reason};
  if (card.hopper && suits_few_columns(shape)) return Route{Kernel::kFewColumns, reason};
  if (wastes_mma(shape)) return Route{Kernel::kFmaTiles, reason};
  if (card.hopper) return Route{Kernel::kMmaTiles, reason};
  return std::nullopt;
}

}  // namespace gm
