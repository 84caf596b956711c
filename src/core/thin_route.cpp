#include "core/thin_route.h"

#include <algorithm>

#include "core/product_tiling.h"

namespace gm {
namespace {

// The limits are where cuBLAS draws level on an H100. It does so sooner in double, where it has the
// tensor cores too.
const char* reason_for_tiles(const Shape& s) {
  std::array sizes{s.m, s.n, s.k};
  std::sort(sizes.begin(), sizes.end());
  const auto [least, middle, most] = sizes;
  // Its gemv is at the ceiling on matrices that are large both ways, except the largest in float.
  // Even there it is faster if the sums run along rows that are not whole sectors.
  const bool large_gemv = s.batch == 1 && std::min(s.m, s.n) == 1 && middle >= 1024 && !is_small(s);
  const bool ragged_rows = s.k % 8 != 0 && (s.n == 1 ? !s.a_column_major : s.b_column_major);
  if (large_gemv && (s.in_double() || ragged_rows || s.bytes() < (256 << 20))) return nullptr;
  const double side = s.in_double() ? 330 : 420;
  const double small_flops = side * side * side * (s.k <= 1024 ? 2 : 1);  // long sums need splits
  if (s.flops() <= small_flops) return "small, so one plain launch is fastest";
  const bool thin = s.in_double() ? least <= 16 || middle <= 32 || most <= 40
                                  : least <= 32 || middle <= 48 || most <= 64;
  return thin ? "thin, so bound by memory" : nullptr;
}

// An mma does 16 x 8 x 4 multiply-adds whether or not the product has that many, and in float each
// of its operands is converted first.
bool wastes_mma(const Shape& s) {
  const int64_t narrow = std::min(s.m, s.n);
  const int64_t wide = std::max(s.m, s.n);
  if (narrow == 1 || std::max(wide, s.k) <= 8) return true;
  if (narrow <= 4 && std::min(wide, s.k) <= 8) return true;
  if (s.in_double()) return false;
  if (narrow <= 4 && s.k > 32) return true;
  const int64_t padded = round_up<int64_t>(wide, 16) * round_up<int64_t>(narrow, 8);
  return s.batch > 1 && wide <= 16 && 20 * wide * narrow < 9 * padded;  // under 45% full
}

}  // namespace

std::optional<Route> thin_route(const Shape& shape, const Card& card) {
  const char* reason = shape.is_plain() ? reason_for_tiles(shape) : nullptr;
  if (reason == nullptr) return std::nullopt;
  if (wastes_mma(shape)) return Route{Kernel::kFmaTiles, reason};
  if (card.hopper) return Route{Kernel::kMmaTiles, reason};
  return std::nullopt;
}

}  // namespace gm
