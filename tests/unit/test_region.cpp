// Triangles and their blocks, against plain comparisons of indices.
#include <vector>

#include "core/blas_form.h"
#include "support/test.h"

namespace gm::test {
namespace {

constexpr int64_t kSide = 6;

struct Block {
  bool lower;
  int64_t top, left, rows, cols;

  Region triangle() const { return lower ? Region::lower(true) : Region::upper(true); }
  bool has(int64_t i, int64_t j) const { return lower ? top + i >= left + j : top + i <= left + j; }
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (int64_t index = 0; index < rows * cols; ++index) visit(index % rows, index / rows);
  }
};

// Every block of both triangles of a square.
template <class Visit>
void for_each_block(Visit visit) {
  for (const bool lower : {false, true}) {
    Block{lower, 0, 0, kSide, kSide}.for_each_entry([&](int64_t top, int64_t left) {
      Block{lower, top, left, kSide - top, kSide - left}.for_each_entry([&](int64_t i, int64_t j) {
        const Doing doing(lower ? "lower " : "upper ", i + 1, " x ", j + 1, " at ", top, ", ",
                          left);
        visit(Block{lower, top, left, i + 1, j + 1});
      });
    });
  }
}

TEST(a_block_sees_the_triangles_entries) {
  for_each_block([](const Block& block) {
    const Region region = block.triangle().of_block(block.top, block.left, block.rows, block.cols);
    bool has_any = false;
    block.for_each_entry([&](int64_t i, int64_t j) {
      const bool has = block.has(i, j);
      has_any = has_any || has;
      CHECK_EQUAL(region.contains(i, j), has);
      CHECK_EQUAL(region.transposed().contains(j, i), has);
      CHECK_EQUAL(region.is_real_at(i, j), block.top + i == block.left + j);
      CHECK_EQUAL(region.with_rows_doubled().contains(2 * i, j), has);
      CHECK_EQUAL(region.with_rows_doubled().contains(2 * i + 1, j), has);
      const Region::Span span = region.rows_in(j, block.rows);
      CHECK(span.first >= 0 && span.end <= block.rows);
      CHECK_EQUAL(i >= span.first && i < span.end, has);
    });
    CHECK_EQUAL(block.triangle().meets(block.top, block.left, block.rows, block.cols), has_any);
  });
}

TEST(the_whole_stays_whole) {
  for (const Region region :
       {Region{}.of_block(3, 5, 2, 2), Region{}.transposed(), Region{}.with_rows_doubled()}) {
    CHECK(region.is_whole() && region.contains(0, 9) && region.contains(9, 0));
    CHECK(!region.is_real_at(0, 0));
    CHECK(region.rows_in(4, 7).first == 0 && region.rows_in(4, 7).end == 7);
  }
}

TEST(the_pieces_of_a_block_cover_each_of_its_entries_once) {
  for_each_block([](const Block& block) {
    const std::vector<float> a(kSide);
    std::vector<float> visits(kSide * kSide);
    const View<const float> column{a.data(), kSide, 1, 1, kSide};
    const Product<float> whole{{1,
                                column,
                                column.transposed(),
                                0,
                                {visits.data(), kSide, kSide, 1, kSide, 0, block.triangle()}}};
    const auto visit = [&](const Product<float>& piece) {
      const int64_t first = piece.c.data - visits.data();
      CHECK(piece.a.data == &a[first % kSide] && piece.b.data == &a[first / kSide]);
      Block{block.lower, 0, 0, piece.m(), piece.n()}.for_each_entry([&](int64_t i, int64_t j) {
        if (piece.c.region.contains(i, j)) ++piece.c(i, j);
      });
    };
    for_each_piece(
        whole.block(block.top, block.left, 0, block.rows, block.cols, 1),
        [&](const Product<float>& rectangle) {
          CHECK(rectangle.c.region.is_whole() && rectangle.c.size() > 0);
          visit(rectangle);
        },
        [&](const Product<float>& square) {
          CHECK(square.m() == square.n() && square.a.data == square.b.data);
          visit(square);
        });
    block.for_each_entry([&](int64_t i, int64_t j) {
      if (block.has(i, j)) --whole.c(block.top + i, block.left + j);
    });
    for (const float surplus : visits) CHECK_EQUAL(surplus, 0);
  });
}

}  // namespace
}  // namespace gm::test
