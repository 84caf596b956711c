// How a problem is cut into tiles, in which order they run, and where their arrays lie on the GPU.
// It depends on nothing but its arguments, so the same call always adds its terms in one order.
#pragma once
#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "core/shape.h"

namespace gm::staging {

// The loops of a problem: over the batch, and over Shape's m, n and k.
enum Axis : uint8_t { kItems, kRows, kCols, kDepth };
inline constexpr std::array kAxes{kItems, kRows, kCols, kDepth};
template <class T>
using PerAxis = std::array<T, kAxes.size()>;

enum Operand : uint8_t { kA, kB, kC };
inline constexpr std::array kOperands{kA, kB, kC};
template <class T>
using PerOperand = std::array<T, kOperands.size()>;

struct Tile {
  PerAxis<int64_t> first, size;
};

// What the plan needs to know of a problem.
struct Work {
  // An input that the whole batch shares has a `batched` of false.
  Work(const Shape& of, const PerOperand<bool>& is_staged, const PerOperand<bool>& batched,
       bool is_gram = false);

  Tile whole() const { return {{}, size}; }

  Shape shape;
  bool gram;  // B is A's transpose
  PerAxis<int64_t> size;
  PerOperand<bool> staged;          // needs a copy on the GPU
  PerOperand<PerAxis<bool>> spans;  // the axes along which its elements differ
  PerOperand<Axis> runs_along;      // the axis along which they are neighbours
};

// A step's use of a block of an operand. An operand's blocks are numbered in the order in which
// they arrive on the GPU, which is also the order in which they leave.
struct Use {
  int64_t block;
  bool first, last;
};

struct Step {
  Tile tile;
  PerOperand<Use> uses;
};

class Plan {
 public:
  // The plan takes at most `room` bytes, or kLeastBytes if that is more, and leaves the kernels as
  // much of it as pays. A step costs `step_seconds`, beyond its copies and its kernels' work.
  Plan(const Work& work, int64_t room, double step_seconds);

  static constexpr int64_t kAlignment = 256;  // of every block, as cudaMalloc's
  static constexpr int64_t kLeastBytes = 6 * kAlignment;

  // The plan may find that a B which is A's transpose needs no copy of its own.
  const Work& work() const { return work_; }
  int64_t steps() const;
  Step step(int64_t index) const;

  // The device memory holds slots(operand) blocks of each staged operand, which take turns.
  int64_t bytes() const;
  int64_t slots(Operand operand) const;
  int64_t offset(Operand operand, int64_t block) const;

 private:
  explicit Plan(const Work& work);  // of one step
  int64_t steps_to_overlap(double step_seconds) const;
  Plan fastest_in(int64_t room) const;
  double seconds(int64_t kernels_scratch) const;

  int64_t count(Axis axis) const { return ceil_div(work_.size[axis], tile_[axis]); }
  int64_t block_bytes(Operand operand, const PerAxis<int64_t>& size) const;
  int64_t slot_bytes(Operand operand) const;
  // The loops through which a block of the operand stays on the GPU.
  PerAxis<bool> stays_through(Operand operand) const;
  double urge_to_cut(Axis axis) const;
  bool cut(std::initializer_list<Axis> axes);  // false if the tile cannot be made smaller

  Work work_;
  PerAxis<int64_t> tile_;
  PerAxis<Axis> order_ = {kItems, kCols, kRows, kDepth};  // from the outermost loop in
  // What a plan gives up, if room is short.
  bool roomy_ = true;         // many spare slots
  bool keeps_inputs_ = true;  // no element is sent twice
};

// The entries of a tile's block of C that follow the first `entries` in its packed form, as tiles
// with all their terms.
std::vector<Tile> rest_of_output(const Work& work, Tile tile, int64_t entries);

}  // namespace gm::staging
