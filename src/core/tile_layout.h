// How a tile of an operand is copied between global and shared memory.
//
// A tile is a set of runs of adjacent elements. Each run lies in shared memory at the same offset
// from a 16-byte boundary as it does in global memory. So whatever the operand's alignment and
// leading dimension, all but the ends of a run move in 16-byte slots.
#pragma once
#include <type_traits>

#include "core/shape.h"

namespace gm {

constexpr int kSlotBytes = 16;
template <class T>
constexpr int kSlotElements = kSlotBytes / sizeof(T);

template <int kElements>
using Width = std::integral_constant<int, kElements>;

// Divides with one multiplication. Exact while the dividend times the divisor is below 2^31.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value) : value_(value), reciprocal_(ceil_div<uint32_t>(1U << 31, value)) {}

  GM_HOST_DEVICE int value() const { return value_; }
  // Leaves the quotient in `index`, and returns the remainder.
  GM_HOST_DEVICE int peel(int& index) const {
    const int dividend = index;
#ifdef __CUDA_ARCH__
    index = static_cast<int>(__umulhi(2 * dividend, reciprocal_));
#else
    index = static_cast<int>(int64_t{dividend} * reciprocal_ >> 31);
#endif
    return dividend - index * value_;
  }

 private:
  int value_ = 1;
  uint32_t reciprocal_ = 1U << 31;
};

// The size of a tile, which may span several matrices of a batch.
struct Extent {
  int rows, cols, items;
};

// How many elements past a 16-byte boundary an element lies.
template <class T>
GM_HOST_DEVICE int misalignment(const T* element) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(element) % kSlotBytes / sizeof(T));
}

template <class T>
class TileLayout {
 public:
  TileLayout() = default;

  // For the tiles that cut `view` into pieces of size `tile`, which is no larger than the view.
  TileLayout(const View<const T>& view, Extent tile, int threads)
      : threads_(threads),
        by_rows_(!view.column_major()),
        one_line_(view.ld() == 0),
        one_item_(view.batch_step == 0) {
    const View<const T> stored = view.stored();
    const int length = by_rows_ ? tile.cols : tile.rows;
    const int lines = one_line_ ? 1 : by_rows_ ? tile.rows : tile.cols;
    const int items = one_item_ ? 1 : tile.items;
    const bool joins_lines = lines == 1 || can_join(length, stored.col_step);
    const int line_pitch = joins_lines ? length : pitch_for(length, stored.col_step);
    const int item_elements = line_pitch * lines;
    const bool abuts = lines == stored.cols && view.batch_step == lines * stored.col_step;
    item_step_ = view.batch_step;
    if (joins_lines) {
      const bool joins_items =
          length == stored.rows && lines == stored.cols && can_join(item_elements, item_step_);
      runs_are_ = joins_items ? RunsAre::kTile : RunsAre::kItems;
      item_pitch_ = joins_items ? item_elements : pitch_for(item_elements, item_step_);
      run_pitch_ = item_pitch_;
      run_step_ = item_step_;
    } else {
      runs_are_ = abuts ? RunsAre::kAllLines : RunsAre::kLines;
      item_pitch_ = abuts ? item_elements : pitch_for(item_elements, item_step_);
      run_pitch_ = line_pitch;
      run_step_ = stored.col_step;
    }
    if (one_item_) item_pitch_ = 0;
    row_pitch_ = col_pitch_ = 1;
    (by_rows_ ? row_pitch_ : col_pitch_) = one_line_ ? 0 : line_pitch;
    elements_ = round_up(item_pitch_ * (items - 1) + item_elements + kWidth - 1, kBufferUnit);
    share_out(runs_of(tile));
    plan_shortcut(tile);
    whole_sectors_ = reinterpret_cast<uintptr_t>(view.data) % kSectorBytes == 0 &&
                     (runs_of(tile).length | run_pitch_ | run_step_ | item_step_) % kSector == 0;
  }

  // The size of a buffer for one tile.
  GM_HOST_DEVICE int elements() const { return elements_; }
  // Whether each sector of global memory lands on one of shared memory.
  GM_HOST_DEVICE bool whole_sectors() const { return whole_sectors_; }
  // The steps in shared memory. A tile's first element is at its misalignment in the buffer.
  GM_HOST_DEVICE int row_pitch() const { return row_pitch_; }
  GM_HOST_DEVICE int col_pitch() const { return col_pitch_; }
  GM_HOST_DEVICE int item_pitch() const { return item_pitch_; }

  // Calls visit(shared, global, Width<N>) for one thread's share of a tile, which may be smaller
  // than planned. N adjacent elements start at those places: one, or an aligned slot.
  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk(Shared shared, Global* global, Extent tile, int thread,
                           Visit visit) const {
    const Shortcut& s = shortcut_;
    if (((tile.rows ^ s.tile.rows) | (tile.cols ^ s.tile.cols) | (tile.items ^ s.tile.items) |
         (misalignment(global) & s.forbidden_misalignment)) != 0) {
      return walk_any(shared, global, tile, thread, visit);
    }
    int run = thread;
    const int lane = s.lanes.peel(run);
    Global* start = global + static_cast<unsigned>(run) * run_step_;
    const int first = head_of(start) + lane * kWidth;
    if (thread < s.threads && first + kWidth <= s.runs.length) {
      visit_evenly<kWidth>(shared + (run * run_pitch_ + first), s.pitch, start + first, s.step,
                           s.slots - thread, s.threads, visit);
    }
    if ((misalignment(global) | s.ragged) != 0) walk_ends(shared, global, s.runs, thread, visit);
  }

 private:
  static constexpr int kWidth = kSlotElements<T>;
  // Copies are up to a quarter slower if their 32-byte sectors straddle those of shared memory. So
  // buffers are whole rows of its banks, and the padding against bank conflicts is a whole sector.
  static constexpr int kBufferUnit = 128 / sizeof(T);
  static constexpr int kSector = kSectorBytes / sizeof(T);

  // A line is a column of the tile, or a row if it is stored by rows. kAllLines is for matrices
  // whose lines carry on from one to the next at the same step.
  enum class RunsAre : uint8_t { kLines, kAllLines, kItems, kTile };
  enum class Walk : uint8_t { kAlongRuns, kAcrossRuns, kElements };
  // `count` runs of `length` elements in each of `items`.
  struct Runs {
    int length, count, items;
  };

  // Nearly all tiles have the planned size, and most need only one loop in each thread. Working
  // that loop out in advance saves as many instructions as the loop itself has.
  struct Shortcut {
    Extent tile{};  // none has this size if there is no shortcut
    Runs runs{};
    Divisor lanes;
    int forbidden_misalignment = 0;  // a mask
    int ragged = 0;                  // not 0 if even an aligned tile has runs with ends
    int threads = 0, slots = 0, pitch = 0;
    int64_t step = 0;
  };

  // Runs with no gap between them are copied as one, unless that puts them in the same banks.
  static bool can_join(int length, int64_t step) {
    return step == length && length % (2 * kSector) != 0;
  }

  // The least pitch that keeps the runs' alignment and spreads their starts over the banks.
  static int pitch_for(int length, int64_t step) {
    const int pitch = length + static_cast<int>((step - length) & (kWidth - 1));
    const bool crowded =
        pitch % (2 * kSector) == 0 || (pitch > 1 && (pitch + 1) % (4 * kSector) <= 2);
    return crowded ? pitch + kSector : pitch;
  }

  // Chooses the walk that gives a thread the longest loops.
  void share_out(Runs runs) {
    const int slots = runs.length / kWidth;
    const bool ragged = run_pitch_ % kWidth != 0 || runs.length % kWidth != 0;
    const bool tiny_items = runs.items > 1 && runs.length * runs.count < 2 * threads_;
    if (tiny_items || (ragged && runs.length < 2 * kWidth)) {
      walk_ = Walk::kElements;
      lanes_ = Divisor(runs.length);
      runs_ = Divisor(runs.count);
    } else if (runs.count == 1 || slots >= 2 * threads_) {
      walk_ = Walk::kAlongRuns;
    } else {
      // Every run that a thread visits must have the same misalignment.
      const int period = run_pitch_ % kWidth == 0 ? 1 : kWidth;
      walk_ = Walk::kAcrossRuns;
      lanes_ = Divisor(ceil_div(slots, ceil_div(slots, threads_ / period)));
      runs_at_once_ = threads_ / lanes_.value() / period * period;
    }
  }

  void plan_shortcut(Extent tile) {
    const Runs runs = runs_of(tile);
    const int slots = runs.length / kWidth;
    if (runs.items > 1 || walk_ == Walk::kElements) return;
    if (runs.count == 1) {
      shortcut_ = {tile,     runs,  Divisor(threads_), kWidth - 1,       runs.length % kWidth,
                   threads_, slots, threads_ * kWidth, threads_ * kWidth};
    } else if (walk_ == Walk::kAcrossRuns && lanes_.value() == slots) {
      shortcut_ = {tile,
                   runs,
                   lanes_,
                   0,
                   (runs.length | run_pitch_) % kWidth,
                   runs_at_once_ * slots,
                   runs.count * slots,
                   runs_at_once_ * run_pitch_,
                   runs_at_once_ * run_step_};
    }
  }

  GM_HOST_DEVICE Runs runs_of(Extent tile) const {
    const int length = by_rows_ ? tile.cols : tile.rows;
    const int lines = one_line_ ? 1 : by_rows_ ? tile.rows : tile.cols;
    const int items = one_item_ ? 1 : tile.items;
    if (runs_are_ == RunsAre::kLines) return {length, lines, items};
    if (runs_are_ == RunsAre::kAllLines) return {length, lines * items, 1};
    if (runs_are_ == RunsAre::kItems) return {length * lines, items, 1};
    return {length * lines * items, 1, 1};
  }

  // The elements of a run that come before its first slot.
  GM_HOST_DEVICE static int head_of(const T* run) { return -misalignment(run) & (kWidth - 1); }

  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk_any(Shared shared, Global* global, Extent tile, int thread,
                               Visit visit) const {
    const Runs runs = runs_of(tile);
    if (walk_ == Walk::kElements) return walk_elements(shared, global, runs, thread, visit);
    GM_UNROLL(1)
    for (int item = 0; item < runs.items; ++item) {
      if (walk_ == Walk::kAlongRuns) {
        walk_along_runs(shared, global, runs, thread, visit);
      } else {
        walk_across_runs(shared, global, runs, thread, visit);
      }
      if ((misalignment(global) | runs.length | (runs.count > 1 ? run_pitch_ : 0)) % kWidth != 0) {
        walk_ends(shared, global, runs, thread, visit);
      }
      shared = shared + item_pitch_;
      global += item_step_;
    }
  }

  // The whole block takes the slots of one run after another.
  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk_along_runs(Shared shared, Global* global, Runs runs, int thread,
                                      Visit visit) const {
    const int stride = threads_ * kWidth;
    GM_UNROLL(1)
    for (int run = 0; run < runs.count; ++run, shared = shared + run_pitch_, global += run_step_) {
      const int first = head_of(global) + thread * kWidth;
      visit_evenly<kWidth>(shared + first, stride, global + first, stride,
                           runs.length - kWidth + 1 - first, stride, visit);
    }
  }

  // A thread takes the same slot of many runs.
  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk_across_runs(Shared shared, Global* global, Runs runs, int thread,
                                       Visit visit) const {
    int run = thread;
    const int lane = lanes_.peel(run);
    if (run >= runs_at_once_) return;
    shared = shared + run * run_pitch_;
    global += static_cast<unsigned>(run) * run_step_;
    GM_UNROLL(1)
    for (int first = head_of(global) + lane * kWidth; first + kWidth <= runs.length;
         first += lanes_.value() * kWidth) {
      visit_evenly<kWidth>(shared + first, runs_at_once_ * run_pitch_, global + first,
                           runs_at_once_ * run_step_, runs.count - run, runs_at_once_, visit);
    }
  }

  // Visits places at fixed steps until `left` is used up. The kernels spend most of their copying
  // instructions here. Unrolling it the usual way would cost a division for the number of turns.
  template <int kElements, class Shared, class Global, class Visit>
  GM_HOST_DEVICE static void visit_evenly(Shared shared, int pitch, Global* global, int64_t step,
                                          int left, int each, Visit visit) {
    GM_UNROLL(1)
    for (; left > 0; left -= 4 * each) {
      GM_UNROLL(4)
      for (int turn = 0; turn < 4; ++turn, shared = shared + pitch, global += step) {
        if (left > turn * each) visit(shared, global, Width<kElements>());
      }
    }
  }

  // The elements before the first slot of each run, and after its last.
  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk_ends(Shared shared, Global* global, Runs runs, int thread,
                                Visit visit) const {
    constexpr int kLog = kWidth / 2;
    static_assert(1 << kLog == kWidth);
    const int log = runs.length % kWidth == 0 ? kLog : kLog + 1;  // of the most that a run has
    // This is a multiple of kWidth, so all of a thread's runs have the same misalignment.
    const int at_once = threads_ >> log;
    const int run = thread >> log;
    Global* start = global + static_cast<unsigned>(run) * run_step_;
    const int head = head_of(start);
    int element = thread - (run << log);
    if (element >= head && runs.length > head) element += (runs.length - head) & -kWidth;
    if (element >= runs.length) return;
    visit_evenly<1>(shared + (run * run_pitch_ + element), at_once * run_pitch_, start + element,
                    at_once * run_step_, runs.count - run, at_once, visit);
  }

  template <class Shared, class Global, class Visit>
  GM_HOST_DEVICE void walk_elements(Shared shared, Global* global, Runs runs, int thread,
                                    Visit visit) const {
    const int count = lanes_.value() * (runs_.value() * (runs.items - 1) + runs.count);
    GM_UNROLL(1)
    for (int index = thread; index < count; index += threads_) {
      int item = index;
      const int element = lanes_.peel(item);
      const int run = runs_.peel(item);
      if (element >= runs.length || run >= runs.count) continue;
      const int64_t offset =
          static_cast<unsigned>(run) * run_step_ + static_cast<unsigned>(item) * item_step_;
      visit(shared + (run * run_pitch_ + item * item_pitch_ + element), global + offset + element,
            Width<1>());
    }
  }

  // A step is a distance in global memory, and a pitch is one in shared memory.
  int64_t run_step_ = 0;
  int64_t item_step_ = 0;
  int run_pitch_ = 0;
  int item_pitch_ = 0;
  int row_pitch_ = 0;
  int col_pitch_ = 0;
  int elements_ = 0;
  int threads_ = 0;
  Divisor lanes_;  // the threads along a run
  Divisor runs_;   // in an item
  int runs_at_once_ = 0;
  Shortcut shortcut_;
  bool whole_sectors_ = false;
  bool by_rows_ = false;
  bool one_line_ = false;  // stands for all of them
  bool one_item_ = false;  // the whole batch shares one matrix
  RunsAre runs_are_ = RunsAre::kLines;
  Walk walk_ = Walk::kElements;
};

}  // namespace gm
