#include "staging/plan.h"

#include <algorithm>
#include <cmath>

namespace gm::staging {
namespace {

// The bus idles for about one step. More steps than this gain little, and make the kernels slower.
constexpr int64_t kStepsForOverlap = 12;
// Sending the inputs more than once is faster than making room for them with smaller tiles of C.
constexpr int64_t kSmallTileEntries = int64_t{8192} * 256;
// The host copies runs much shorter than this at half its speed.
constexpr int64_t kLongRunBytes = int64_t{32} << 10;

// The next shorter length that cuts `size` into even parts.
int64_t shorter(int64_t size, int64_t length) {
  int64_t unit = 256;  // a multiple of every kernel's own tile
  while (unit > 1 && 4 * unit > length) unit /= 2;
  const int64_t parts = ceil_div(size, length);
  const int64_t even = round_up(ceil_div(size, parts + 1 + parts / 8), unit);
  return even < length ? even : (length - 1) / unit * unit;
}

}  // namespace

Work::Work(const Shape& shape, const PerOperand<bool>& is_staged, const PerOperand<bool>& batched)
    : element_bytes(shape.element_bytes),
      size{shape.batch, shape.m, shape.n, std::max<int64_t>(shape.k, 1)},
      staged(is_staged) {
  const bool product = shape.operation == Operation::kProduct;
  const bool dot = shape.operation == Operation::kDot;
  spans[kA] = {batched[kA], true, !product, true};
  spans[kB] = {batched[kB], !product, true, true};
  spans[kC] = {true, !dot, !dot, false};
  const PerOperand<Axis> first_axis{kRows, product ? kDepth : kRows, kRows};
  const PerOperand<Axis> second_axis{product ? kDepth : kCols, kCols, kCols};
  const PerOperand<bool> column_major{shape.a_column_major, shape.b_column_major, true};
  for (const Operand operand : kOperands) {
    runs_along[operand] = column_major[operand] ? first_axis[operand] : second_axis[operand];
  }
}

Plan::Plan(const Work& work, int64_t budget, int64_t least_step_bytes)
    : work_(work), tile_(work.size) {
  // The smaller input stays whole, while the outer loop passes the other one by in panels.
  if (block_bytes(kA) > block_bytes(kB)) order_ = {kItems, kRows, kCols, kDepth};
  const int64_t all_bytes = block_bytes(kA) + block_bytes(kB) + block_bytes(kC);
  const int64_t steps_wanted = std::min(ceil_div(all_bytes, least_step_bytes), kStepsForOverlap);
  const auto small_tile = [this] { return tile_[kRows] <= kSmallTileEntries / tile_[kCols]; };
  while (steps() < steps_wanted && cut()) {
  }
  if (bytes() <= budget) return;
  roomy_ = false;
  while (bytes() > budget && !small_tile() && cut()) {
  }
  if (bytes() <= budget) return;
  keeps_inputs_ = false;
  tile_ = work.size;
  while ((bytes() > budget || steps() < steps_wanted) && cut()) {
  }
}

// The batch is cut first, and after it the longest side, with some bias.
double Plan::urge_to_cut(Axis axis) const {
  bool shrinks_a_copy = false;
  bool shortens_runs = false;
  for (const Operand operand : kOperands) {
    if (!work_.staged[operand]) continue;
    shrinks_a_copy = shrinks_a_copy || work_.spans[operand][axis];
    shortens_runs = shortens_runs || work_.runs_along[operand] == axis;
  }
  if (!shrinks_a_copy || tile_[axis] == 1) return 0;
  if (axis == kItems) return HUGE_VAL;
  const auto length = static_cast<double>(tile_[axis]);
  // Traffic falls as the tile of C grows, so that gets the memory and the inputs are thin slabs.
  if (!keeps_inputs_) return axis == kDepth ? 16 * length : length;
  const bool is_short = roomy_ && tile_[axis] * work_.element_bytes <= kLongRunBytes;
  if (axis == kDepth) return length / (is_short ? 64 : 8);  // it frees no part of C sooner
  return is_short && shortens_runs ? length / 16 : length;
}

bool Plan::cut() {
  const Axis axis = *std::max_element(order_.begin(), order_.end(), [this](Axis x, Axis y) {
    return urge_to_cut(x) < urge_to_cut(y);
  });
  if (urge_to_cut(axis) == 0) return false;
  tile_[axis] = shorter(work_.size[axis], tile_[axis]);
  return true;
}

int64_t Plan::steps() const { return count(kItems) * count(kRows) * count(kCols) * count(kDepth); }

PerAxis<bool> Plan::stays_through(Operand operand) const {
  PerAxis<bool> stays{};
  bool one_block_inside = true;
  for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
    if (count(*axis) == 1) continue;
    stays[*axis] = !work_.spans[operand][*axis] && (keeps_inputs_ || one_block_inside);
    one_block_inside = one_block_inside && stays[*axis];
  }
  return stays;
}

Step Plan::step(int64_t index) const {
  Step step{};
  PerAxis<int64_t> position{};
  for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
    position[*axis] = index % count(*axis);
    index /= count(*axis);
    step.tile.first[*axis] = position[*axis] * tile_[*axis];
    step.tile.size[*axis] = std::min(tile_[*axis], work_.size[*axis] - step.tile.first[*axis]);
  }
  for (const Operand operand : kOperands) {
    const PerAxis<bool> stays = stays_through(operand);
    Use& use = step.uses[operand] = {0, true, true};
    for (const Axis axis : order_) {
      if (stays[axis]) {
        use.first = use.first && position[axis] == 0;
        use.last = use.last && position[axis] == count(axis) - 1;
      } else {
        use.block = use.block * count(axis) + position[axis];
      }
    }
  }
  return step;
}

int64_t Plan::slots(Operand operand) const {
  const PerAxis<bool> stays = stays_through(operand);
  int64_t blocks = 1;
  int64_t in_use_together = 1;
  for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
    if (stays[*axis]) {
      in_use_together = blocks;
    } else {
      blocks *= count(*axis);
    }
  }
  // Spare sets let blocks travel while others are in use. But where memory is short and C travels
  // seldom, one large tile of it saves more traffic than a second one would hide.
  constexpr int64_t kAmpleSets = 6;
  const int64_t fewest_sets = operand == kC && count(kDepth) > 1 ? 1 : 2;
  return std::min(blocks, in_use_together * (roomy_ ? kAmpleSets : fewest_sets));
}

int64_t Plan::block_bytes(Operand operand) const {
  int64_t bytes = work_.staged[operand] ? work_.element_bytes : 0;
  for (const Axis axis : kAxes) bytes *= work_.spans[operand][axis] ? tile_[axis] : 1;
  return bytes;
}

int64_t Plan::slot_bytes(Operand operand) const {
  return round_up(block_bytes(operand), kAlignment);
}

int64_t Plan::bytes() const { return offset(kC, 0) + slots(kC) * slot_bytes(kC); }

int64_t Plan::offset(Operand operand, int64_t block) const {
  int64_t before = 0;
  for (const Operand other : kOperands) {
    if (other < operand) before += slots(other) * slot_bytes(other);
  }
  return before + block % slots(operand) * slot_bytes(operand);
}

std::vector<Tile> rest_of_output(const Work& work, Tile tile, int64_t entries) {
  for (const Axis axis : kAxes) {
    if (work.spans[kC][axis]) continue;
    tile.first[axis] = 0;
    tile.size[axis] = work.size[axis];
  }
  std::vector<Tile> rest;
  // Whole items are left, and in the item before them whole columns, and then part of a column.
  int64_t entries_each = tile.size[kItems] * tile.size[kCols] * tile.size[kRows];
  for (const Axis axis : {kItems, kCols, kRows}) {
    entries_each /= tile.size[axis];
    const int64_t begun = ceil_div(entries, entries_each);
    if (begun < tile.size[axis]) {
      Tile& whole = rest.emplace_back(tile);
      whole.first[axis] += begun;
      whole.size[axis] -= begun;
    }
    entries %= entries_each;
    if (entries == 0) break;
    tile.first[axis] += begun - 1;
    tile.size[axis] = 1;
  }
  return rest;
}

}  // namespace gm::staging
