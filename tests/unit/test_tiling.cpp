// The plans of the memory-bound kernels, and the walk that copies their tiles, run on the host.
#include <map>
#include <random>
#include <set>
#include <vector>

#include "core/elementwise_tiling.h"
#include "core/few_columns_tiling.h"
#include "core/few_terms_tiling.h"
#include "core/product_tiling.h"
#include "core/recent_tilings.h"
#include "support/test.h"

namespace gm::test {
namespace {

constexpr Card kHopper;
constexpr Card kOlder{false, 40};

class Dice {
 public:
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % (most - least + 1));
  }
  bool toss() { return between(0, 1) == 1; }
  // Of any order of magnitude up to 2^bits, and often round.
  int64_t size(int bits) {
    const int64_t most = int64_t{1} << between(0, bits);
    return between(0, 2) == 0 ? most : between(1, most);
  }

  // With any padding, gap and increment. A caller that reads it must first place it.
  template <class T>
  View<T> matrix(int64_t rows, int64_t cols, int64_t batch, bool by_rows) {
    if (by_rows) return matrix<T>(cols, rows, batch, false).transposed();
    alignas(256) static std::remove_const_t<T> somewhere;
    T* const data = &somewhere;
    const int64_t ld = rows + (toss() ? 0 : between(1, 9));
    if (rows == 1 && batch == 1 && toss()) return {data, rows, cols, 1, -ld};
    return {data, rows, cols, 1, ld, batch == 1 ? 0 : ld * cols + (toss() ? 0 : between(1, 9))};
  }

 private:
  std::mt19937_64 engine_{1};
};

// Walks one tile with every thread, as a block does.
template <class T>
void check_walk(const TileLayout<T>& layout, const View<const T>& corner, Extent tile,
                int threads) {
  const int start = misalignment(corner.data);
  std::map<const T*, int> places;
  for (int thread = 0; thread < threads; ++thread) {
    layout.walk(start, corner.data, tile, thread, [&](int shared, const T* global, auto width) {
      CHECK(shared >= 0 && shared + width <= layout.elements());
      CHECK(shared % width == 0 && misalignment(global) % width == 0, "a slot is not aligned");
      for (int e = 0; e < width; ++e) CHECK(places.emplace(global + e, shared + e).second, "twice");
    });
  }
  const int items = corner.batch_step == 0 ? 1 : tile.items;
  std::set<int> taken;
  for (int item = 0; item < items; ++item) {
    for (int j = 0; j < tile.cols; ++j) {
      for (int i = 0; i < tile.rows; ++i) {
        const auto found = places.find(&corner.item(item)(i, j));
        CHECK(found != places.end(), "(", i, ", ", j, ") of ", item, " is left out");
        CHECK_EQUAL(found->second, start + item * layout.item_pitch() + i * layout.row_pitch() +
                                       j * layout.col_pitch());
        CHECK(taken.insert(found->second).second || corner.row_step * corner.col_step == 0,
              "two elements share a place");
      }
    }
  }
  CHECK(places.size() == taken.size(), "the walk strays outside the tile");
}

template <class T>
void check_random_walks() {
  constexpr int64_t kMostElements = 6000;
  const std::vector<T> memory(64 * kMostElements);
  Dice dice;
  for (int done = 0; done < 1500;) {
    const int64_t batch = dice.toss() ? 1 : dice.size(6);
    View<const T> view = dice.matrix<const T>(dice.size(12), dice.size(8), batch, dice.toss());
    if (view.size() * batch > kMostElements) continue;
    ++done;
    view.data = memory.data() + memory.size() / 2 + (dice.toss() ? 0 : dice.between(1, 3));
    if (dice.between(0, 5) == 0) view.batch_step = 0;
    if (batch == 1 && dice.between(0, 5) == 0)
      (view.column_major() ? view.col_step : view.row_step) = 0;
    const auto piece = [&](int64_t size) {
      return at_most(size, dice.toss() ? size : dice.size(8));
    };
    const TileGrid grid =
        grid_of({piece(view.rows), piece(view.cols), piece(batch)}, view.rows, view.cols, batch);
    const Extent tile = grid.tile;
    const auto threads = static_cast<int>(32 * dice.between(1, 8));
    const Doing doing(view.rows, " x ", view.cols, " x ", batch, " with steps ", view.row_step,
                      ", ", view.col_step, ", ", view.batch_step, " in tiles of ", tile.rows, " x ",
                      tile.cols, " x ", tile.items);
    const TileLayout<T> layout(view, tile, threads);
    check_walk(layout, view, tile, threads);
    const View<const T> last = view.item(batch - grid.last.items)
                                   .block(view.rows - grid.last.rows, view.cols - grid.last.cols,
                                          grid.last.rows, grid.last.cols);
    check_walk(layout, last, grid.last, threads);
  }
}

TEST(a_walk_copies_each_element_once_and_nothing_else) {
  check_random_walks<float>();
  check_random_walks<double>();
  check_random_walks<Complex<double>>();
}

void check_covers(const TileGrid& grid, int64_t rows, int64_t cols, int64_t batch) {
  CHECK(grid.tile.rows <= rows && grid.tile.cols <= cols && grid.tile.items <= batch);
  CHECK_EQUAL((grid.row_tiles - 1) * grid.tile.rows + grid.last.rows, rows);
  CHECK_EQUAL((grid.col_tiles - 1) * grid.tile.cols + grid.last.cols, cols);
  CHECK_EQUAL((grid.item_tiles - 1) * grid.tile.items + grid.last.items, batch);
}

// All that the kernels take for granted.
template <class T>
void check_plan(const ProductTiling<T>& t, const Product<T>& p, const Card& card) {
  check_covers(t.grid, p.m(), p.n(), p.batch);
  CHECK(t.shared_bytes <= most_shared_bytes(card));
  CHECK(t.threads <= kMostProductThreads);
  CHECK(!kIsComplex<T> || kPatches[t.patch].suits_complex());
  CHECK_EQUAL((t.steps - 1) * t.depth + t.last_depth, p.k());
  CHECK(t.splits >= 1 && t.splits <= t.steps && t.splits <= 65535);
  if (t.steps == 1) return;
  CHECK(t.grid.tile.items == 1 && t.depth % kSlotElements<T> == 0);
  const int tasks = t.patch_rows.value() * t.patch_cols.value() * t.slices;
  CHECK(tasks * kPatches[t.patch].worker_threads() <= t.threads);
}

template <class T>
void check_plan(const FewColumnsTiling<T>& t, const Product<T>& p) {
  check_covers(t.grid, p.m(), p.n(), p.batch);
  const WarpShare<T> share{t.by_rows, t.grid.tile.cols};
  CHECK(t.grid.tile.cols <= kMostFewColumns<T> && t.grid.tile.items == 1);
  CHECK(t.grid.tile.rows <= t.row_warps.value() * share.rows());
  CHECK(t.row_warps.value() % t.row_spacing == 0);
  CHECK(t.threads() <= 32 * kMostFewColumnsWarps && t.shared_bytes() <= most_shared_bytes(kHopper));
  CHECK(t.depth == t.copies * share.depth() && t.steps == ceil_div<int64_t>(p.k(), t.depth));
  CHECK((t.splits - 1) * ceil_div<int64_t>(t.steps, t.splits) < t.steps, "a split is empty");
  CHECK(t.splits >= 1 && t.splits <= t.steps && t.splits <= 65535);
}

TEST_ALL_TYPES(every_product_has_a_plan_that_fits) {
  Dice dice;
  for (int done = 0; done < 100000;) {
    const int bits = dice.toss() ? 8 : 33;
    const auto [m, n, k] = std::array{dice.size(bits), dice.size(dice.toss() ? 6 : bits),
                                      dice.size(dice.toss() ? 12 : bits)};
    const int64_t batch = dice.toss() ? 1 : dice.size(20);
    if (static_cast<double>(m) * n * k * batch > 1e15) continue;
    ++done;
    const Product<T> any{{T(1), dice.matrix<const T>(m, k, batch, dice.toss()),
                          dice.matrix<const T>(k, n, batch, dice.toss()), T(dice.toss()),
                          dice.matrix<T>(m, n, batch, false), batch}};
    const Doing doing(m, " x ", n, " x ", k, ", batch ", batch);
    const Product<T> tall = m < n ? any.transposed() : any;
    check_plan(tile_few_columns(tall, kHopper), tall);
    const Product<T> p = upright(any);
    for (const auto& [kernel, card] : {std::pair{Kernel::kFmaTiles, kHopper},
                                       {Kernel::kMmaTiles, kHopper},
                                       {Kernel::kFmaTiles, kOlder}}) {
      const ProductTiling<T> t = tile_product(kernel, p, card);
      CHECK_EQUAL(kPatches[t.patch].mma, kernel == Kernel::kMmaTiles);
      check_plan(t, p, card);
      if (t.splits == 1) continue;
      const Product<T> parts{
          {T(1), p.a, p.b, T(0), {nullptr, p.m(), p.n(), 1, p.m(), p.c.size()}, batch}};
      check_plan(with_output(t, parts), parts, card);
    }
  }
}

TEST(tiles_run_once_each_in_bands) {
  Dice dice;
  for (int done = 0; done < 300; ++done) {
    const TileGrid grid = grid_of({1, 1, 1}, dice.size(10), dice.size(4), dice.size(2));
    std::set<std::array<unsigned, 3>> seen;
    unsigned band = 0;
    for (unsigned place = 0; place < grid.count(); ++place) {
      const auto [row, col, item] = grid[place];
      CHECK(row < grid.row_tiles && col < grid.col_tiles && item < grid.item_tiles);
      CHECK(seen.insert({row, col, item}).second, "twice");
      CHECK(item > 0 || row / TileGrid::kBand >= band);
      band = row / TileGrid::kBand;
    }
  }
}

TEST_ALL_TYPES(few_terms_stores_each_entry_once_and_splits_no_sector) {
  constexpr int kSector = FewTermsTiling<T>::kOverlap;
  Dice dice;
  std::vector<T> memory(1 << 15);
  for (int done = 0; done < 1000; ++done) {
    const auto [m, n, k] = std::array{dice.size(9), dice.size(5), dice.size(4)};
    View<T> c{memory.data() + dice.between(0, 7), m, n, 1, m + dice.between(0, 3)};
    const std::array regions{Region{}, Region::lower(true), Region::upper(true),
                             Region::lower(false)};
    c.region = regions[dice.between(0, 3)];
    const Product<T> p{{T(1), {nullptr, m, k, 1, m}, {nullptr, k, n, 1, k}, T(dice.toss()), c}};
    const Doing doing(m, " x ", n, " x ", k, " with ld ", c.col_step);
    const Card& card = dice.toss() ? kHopper : kOlder;
    const FewTermsTiling<T> t = tile_few_terms(p, card);
    CHECK_EQUAL(t.old_cols > 0, p.reads_output());
    CHECK(t.grid.tile.cols <= 32 && kFewTermsWarps * t.warp_bytes <= most_shared_bytes(card));
    for (int64_t j = 0; j < n; ++j) {
      auto [next, end] = c.region.rows_in(j, m);
      for (int64_t tile = 0; tile < t.grid.row_tiles; ++tile) {
        const int64_t top = tile * t.grid.tile.rows - kSector;
        const Window window = t.window(c, top, j);
        CHECK(reinterpret_cast<uintptr_t>(&c(top + window.shift, j)) / sizeof(T) % kSector == 0);
        if (window.count == 0) continue;
        CHECK_EQUAL(top + window.first, next);
        CHECK(window.first >= window.shift &&
              window.first + window.count <= few_terms_rows<T>(t.terms));
        for (int row = window.first; row < window.first + window.count; ++row)
          CHECK_EQUAL(row == window.real_at, c.region.is_real_at(top + row, j));
        next += window.count;
        CHECK(next == end || window.first + window.count == window.shift + t.grid.tile.rows);
      }
      CHECK_EQUAL(next, end);
    }
  }
}

TEST_EACH_TYPE(every_hadamard_product_has_a_plan_that_fits) {
  Dice dice;
  for (int done = 0; done < 20000; ++done) {
    const auto [m, n] = std::array{dice.size(18), dice.size(18)};
    const Doing doing(m, " x ", n);
    const Hadamard<T> p{{1, dice.matrix<const T>(m, n, 1, dice.toss()),
                         dice.matrix<const T>(m, n, 1, dice.toss()), T(dice.toss()),
                         dice.matrix<T>(m, n, 1, false)}};
    for (const Card& card : {kHopper, kOlder}) {
      const ElementwiseTiling<T> t = tile_elementwise(p, card);
      check_covers(t.grid, m, n, 1);
      CHECK(t.shared_bytes <= most_shared_bytes(card));
    }
  }
}

TEST(small_calls_take_one_launch_and_long_sums_fill_the_card) {
  const auto splits = [](Kernel kernel, int64_t m, int64_t n, int64_t k) {
    const Product<double> p{
        {1, {nullptr, m, k, 1, m}, {nullptr, k, n, 1, k}, 0, {nullptr, m, n, 1, m}}};
    return tile_product(kernel, p, kHopper).splits;
  };
  for (int64_t n = 1; n <= 256; ++n) CHECK_EQUAL(splits(Kernel::kMmaTiles, n, n, n), 1);
  for (int64_t n = 1; n <= 1024; ++n) CHECK_EQUAL(splits(Kernel::kFmaTiles, n, 1, n), 1);
  CHECK(splits(Kernel::kFmaTiles, 3, 3, 1 << 24) >= kHopper.multiprocessors);
}

TEST(a_long_sum_into_many_float_columns_has_full_tiles_and_full_waves) {
  constexpr int64_t kCols = 28, kDepth = 14000;
  for (int64_t m = 4000; m <= 40000; m += 499) {
    const Doing doing("m = ", m);
    const Product<float> p{{1,
                            {nullptr, m, kDepth, 1, m},
                            {nullptr, kDepth, kCols, 1, kDepth},
                            0,
                            {nullptr, m, kCols, 1, m}}};
    const FewColumnsTiling<float> t = tile_few_columns(p, kHopper);
    CHECK_EQUAL(t.grid.tile.rows, t.row_warps.value() * (WarpShare<float>{false, kCols}.rows()));
    const int64_t wave = kHopper.multiprocessors * kResidentFewColumnsWarps * 32 / t.threads();
    const int64_t blocks = t.grid.count() * t.splits;
    CHECK(4 * blocks >= 3 * round_up(blocks, wave), "over a quarter of the card is idle");
  }
}

// Each product differs from the first in one respect that changes its tiling.
TEST(a_recent_tiling_is_used_only_for_its_own_kind_of_product) {
  alignas(256) static std::array<float, 2> place;
  const Product<float> first{{1,
                              {place.data(), 512, 64, 1, 512},
                              {place.data(), 64, 8, 1, 64},
                              0,
                              {place.data(), 512, 8, 1, 512}}};
  std::vector<Product<float>> products(6, first);
  products[1].beta = 1;
  ++products[2].a.data;
  ++products[3].b.col_step;
  products[4] = first.block(0, 0, 0, 512, 8, 20);
  products[5].batch = 1000;
  const auto summary = [](const ProductTiling<float>& t) {
    return text(int{t.patch}, " ", t.grid.count(), " ", t.shared_bytes, " ", t.a.whole_sectors());
  };
  const auto check = [&](Kernel kernel, const Product<float>& p, const Card& card) {
    CHECK_EQUAL(summary(recent_tiling(kernel, p, card)), summary(tile_product(kernel, p, card)));
  };
  for (const Product<float>& p : products) {
    check(Kernel::kFmaTiles, first, kHopper);
    check(Kernel::kFmaTiles, p, kHopper);
    check(Kernel::kMmaTiles, p, kHopper);
    check(Kernel::kFmaTiles, p, Card{false, 4});
  }
}

}  // namespace
}  // namespace gm::test
