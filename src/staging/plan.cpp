#include "staging/plan.h"

#include <algorithm>
#include <cmath>

#include "core/placement.h"
#include "core/tensor_cost.h"

namespace gm::staging {
namespace {

// The bus idles for about one step. More steps than this gain little, and make the kernels slower.
constexpr double kStepsForOverlap = 12;
// The host copies runs much shorter than this at half its speed.
constexpr int64_t kLongRunBytes = int64_t{32} << 10;

// Kernels on thinner slabs spend much of their time on reading and writing C.
constexpr int64_t kThinSlab = 2048;

// The next shorter length that cuts `size` into even parts.
int64_t shorter(int64_t size, int64_t length) {
  int64_t unit = 256;  // a multiple of every kernel's own tile
  while (unit > 1 && 4 * unit > length) unit /= 2;
  const int64_t parts = ceil_div(size, length);
  const int64_t even = round_up(ceil_div(size, parts + 1 + parts / 8), unit);
  return even < length ? even : (length - 1) / unit * unit;
}

}  // namespace

Work::Work(const Shape& of, const PerOperand<bool>& is_staged, const PerOperand<bool>& batched,
           bool is_gram)
    : shape(of),
      gram(is_gram),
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

Plan::Plan(const Work& work) : work_(work), tile_(work.size) {
  // The smaller input stays whole, while the outer loop passes the other one by in panels.
  if (block_bytes(kA, tile_) > block_bytes(kB, tile_)) order_ = {kItems, kRows, kCols, kDepth};
}

Plan::Plan(const Work& work, int64_t room, double step_seconds) : Plan(work) {
  if (bytes() == 0) return;
  const auto is_ample = [&] { return bytes() <= room / 4 * 3; };  // the kernels need some too
  // While C is in one piece, a slab of A is also one of B. That pays unless A is small beside C.
  if (work.gram && work.staged[kA] && 4 * work.size[kDepth] >= work.size[kRows]) {
    work_.staged[kB] = false;
    const int64_t steps_wanted = steps_to_overlap(step_seconds);
    while ((!is_ample() || steps() < steps_wanted) && tile_[kDepth] > kThinSlab &&
           cut({kItems, kDepth})) {
    }
    if (is_ample()) return;
    *this = Plan(work);
  }
  const int64_t steps_wanted = steps_to_overlap(step_seconds);
  while (steps() < steps_wanted && cut({kItems, kCols, kRows, kDepth})) {
  }
  if (!is_ample()) *this = fastest_in(std::max(room, kLeastBytes));
}

// With s steps, all but one part in s of the kernels' time is hidden behind the copies, or the
// other way round. So is some of the time of the copies one way behind those the other way.
int64_t Plan::steps_to_overlap(double step_seconds) const {
  constexpr double kGpuBytesPerSecond = 2.7e12;
  constexpr double kSlowdownPerStep = 0.001;  // of the kernels, as their tiles shrink
  const Shape& shape = work_.shape;
  const auto on_the_bus = [this](Operand operand) {
    return static_cast<double>(block_bytes(operand, work_.size)) / kBusBytesPerSecond;
  };
  const double down = on_the_bus(kC);
  const double up = on_the_bus(kA) + on_the_bus(kB) + (shape.reads_output ? down : 0);
  const double kernels = std::max(shape.flops() / kGpuFlops, shape.bytes() / kGpuBytesPerSecond);
  const double hidden = std::min(kernels, up + down) + std::min(up, down) / 2;
  const double steps = std::sqrt(hidden / (step_seconds + kSlowdownPerStep * kernels));
  // Two steps do not repay the pipeline, which a single one can do without.
  return steps < 3 ? 1 : static_cast<int64_t>(std::min(steps, kStepsForOverlap));
}

// Tiles that just fit move the fewest bytes, and somewhat smaller ones leave the kernels more
// scratch.
Plan Plan::fastest_in(int64_t room) const {
  constexpr int kTries = 12;  // of ever smaller tiles that fit
  Plan fastest = *this;
  double least = HUGE_VAL;
  // Returns whether any of them fitted.
  const auto try_cuts = [&](Plan plan, std::initializer_list<Axis> axes) {
    int tried = 0;
    do {
      if (plan.bytes() > room) continue;
      ++tried;
      const double seconds = plan.seconds(room - plan.bytes());
      if (seconds < least) fastest = plan;
      least = std::min(least, seconds);
    } while (tried < kTries && plan.cut(axes));
    return tried > 0;
  };
  Plan plan = *this;
  plan.roomy_ = false;
  try_cuts(plan, {kItems, kCols, kRows, kDepth});
  // One tile of C stays, and slabs of the inputs pass by.
  plan.keeps_inputs_ = false;
  plan.tile_ = work_.size;
  int tried = 0;
  do {
    if (plan.slot_bytes(kC) <= room && try_cuts(plan, {kDepth})) ++tried;
  } while (tried < kTries && plan.cut({kItems, kCols, kRows}));
  return fastest;
}

double Plan::seconds(int64_t kernels_scratch) const {
  constexpr double kStepSeconds = 20e-6;
  PerOperand<double> in_all{}, one_block{};  // on the bus
  for (const Operand operand : kOperands) {
    const PerAxis<bool> stays = stays_through(operand);
    double crossings = operand == kC && work_.shape.reads_output ? 2 : 1;
    one_block[operand] = crossings * static_cast<double>(slot_bytes(operand)) / kBusBytesPerSecond;
    for (const Axis axis : kAxes) {
      if (!work_.spans[operand][axis] && !stays[axis])
        crossings *= static_cast<double>(count(axis));
    }
    in_all[operand] =
        crossings * static_cast<double>(block_bytes(operand, work_.size)) / kBusBytesPerSecond;
  }
  Shape tile = work_.shape;
  tile.batch = tile_[kItems];
  tile.m = tile_[kRows];
  tile.n = tile_[kCols];
  tile.k = tile_[kDepth];
  tile.reads_output = tile.reads_output || count(kDepth) > 1;
  const double one_kernel =
      tile.operation == Operation::kProduct ? product_seconds(tile, kernels_scratch) : 0;
  const double kernels = one_kernel * (one_kernel > 0 ? work_.shape.flops() / tile.flops() : 0) +
                         kStepSeconds * static_cast<double>(steps());
  // The kernels wait for their first blocks, and stand still while a lone tile of C is exchanged.
  const double stalls = one_block[kA] + one_block[kB] + (slots(kC) == 1 ? in_all : one_block)[kC];
  return std::max(in_all[kA] + in_all[kB] + in_all[kC] + one_kernel, kernels + stalls);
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
  if (!keeps_inputs_) return length;  // a square tile of C needs the fewest slabs
  const bool is_short = roomy_ && tile_[axis] * work_.shape.element_bytes <= kLongRunBytes;
  if (axis == kDepth) return length / (is_short ? 64 : 8);  // it frees no part of C sooner
  return is_short && shortens_runs ? length / 16 : length;
}

bool Plan::cut(std::initializer_list<Axis> axes) {
  const Axis axis = std::max(axes, [this](Axis x, Axis y) {
    return std::pair(urge_to_cut(x), x == order_[1]) < std::pair(urge_to_cut(y), y == order_[1]);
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

int64_t Plan::block_bytes(Operand operand, const PerAxis<int64_t>& size) const {
  int64_t bytes = work_.staged[operand] ? work_.shape.element_bytes : 0;
  for (const Axis axis : kAxes) bytes *= work_.spans[operand][axis] ? size[axis] : 1;
  return bytes;
}

int64_t Plan::slot_bytes(Operand operand) const {
  return round_up(block_bytes(operand, tile_), kAlignment);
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
