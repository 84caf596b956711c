// The plan of a call on host memory, at sizes that no test could run.
#include <map>
#include <random>

#include "staging/plan.h"
#include "support/test.h"

namespace gm::test {
namespace {

using namespace staging;

constexpr int64_t kMiB = 1 << 20;
constexpr double kStepSeconds = 4e-6;
constexpr PerOperand<bool> kAll{true, true, true};

Work product(int64_t m, int64_t n, int64_t k, int64_t batch = 1,
             const PerOperand<bool>& staged = kAll, const PerOperand<bool>& batched = kAll) {
  return {
      {Operation::kProduct, sizeof(double), m, n, k, batch, true, true, false}, staged, batched};
}

int64_t block_bytes(const Work& work, Operand operand, const PerAxis<int64_t>& size) {
  int64_t bytes = work.staged[operand] ? work.shape.element_bytes : 0;
  for (const Axis axis : kAxes) bytes *= work.spans[operand][axis] ? size[axis] : 1;
  return bytes;
}

int64_t total_bytes(const Work& work) {
  int64_t bytes = 0;
  for (const Operand operand : kOperands) bytes += block_bytes(work, operand, work.size);
  return bytes;
}

// Plays the plan, and checks that each step finds its own blocks. Returns the bytes that it moves.
int64_t checked_traffic(const Plan& plan) {
  struct Held {
    PerAxis<int64_t> corner;
    int64_t end;
  };
  const Work& work = plan.work();
  std::map<int64_t, Held> memory;  // by offset
  PerOperand<int64_t> arrived{};
  PerOperand<int64_t> left{};
  int64_t traffic = 0;
  int64_t terms = 0;
  for (int64_t index = 0; index < plan.steps(); ++index) {
    const auto [tile, uses] = plan.step(index);
    terms += tile.size[kItems] * tile.size[kRows] * tile.size[kCols] * tile.size[kDepth];
    CHECK_EQUAL(uses[kC].first, tile.first[kDepth] == 0);
    for (const Operand operand : kOperands) {
      if (!work.staged[operand]) continue;
      const Use use = uses[operand];
      const int64_t offset = plan.offset(operand, use.block);
      Held block{{}, offset + block_bytes(work, operand, tile.size)};
      for (const Axis axis : kAxes)
        block.corner[axis] = work.spans[operand][axis] * tile.first[axis];
      if (use.first) {
        CHECK_EQUAL(use.block, arrived[operand]++);
        const auto [place, was_free] = memory.emplace(offset, block);
        CHECK(was_free && offset % Plan::kAlignment == 0 && block.end <= plan.bytes());
        CHECK(place == memory.begin() || std::prev(place)->second.end <= offset);
        CHECK(std::next(place) == memory.end() || block.end <= std::next(place)->first);
        traffic += block.end - offset;
      }
      CHECK(memory.at(offset).corner == block.corner);
      if (use.last) {
        CHECK_EQUAL(use.block, left[operand]++);
        memory.erase(offset);
      }
    }
  }
  CHECK(memory.empty());
  CHECK_EQUAL(terms, work.size[kItems] * work.size[kRows] * work.size[kCols] * work.size[kDepth]);
  return traffic;
}

TEST(any_product_fits_any_budget) {
  std::minstd_rand random(1);
  const auto size = [&](int bits) {
    return 1 + static_cast<int64_t>(random() % (1 << random() % bits));
  };
  const auto flags = [&] {
    return PerOperand<bool>{random() % 4 != 0, random() % 4 != 0, random() % 4 != 0};
  };
  for (int round = 0; round < 2000; ++round) {
    const Doing doing("round ", round);
    const Work work =
        product(size(18), size(18), size(18), round % 4 == 0 ? size(8) : 1, flags(), flags());
    const int64_t budget = std::max(total_bytes(work) * 2 / size(8), Plan::kLeastBytes);
    const Plan plan(work, budget, kStepSeconds);
    CHECK(plan.bytes() <= budget, plan.bytes(), " of ", budget);
    if (plan.steps() < 20000) CHECK(checked_traffic(plan) >= total_bytes(work));
  }
}

TEST(nothing_is_sent_twice_if_the_smaller_input_fits_with_room_to_spare) {
  for (const Work& work :
       {product(8192, 8192, 8192), product(8191, 30000, 8193), product(30000, 8191, 8193),
        product(300, 300, int64_t{1} << 32), product(int64_t{1} << 32, 300, 300),
        product(40000, 40000, 1000), product(64, 64, 64, 1 << 20, kAll, {false, true, true})}) {
    const Plan plan(work, 1024 * kMiB, kStepSeconds);
    CHECK(plan.bytes() <= 1024 * kMiB);
    CHECK_EQUAL(checked_traffic(plan), total_bytes(work));
  }
}

// The inputs cross the bus once for each column or row of tiles, and 3 x 3 tiles fit.
TEST(a_cube_of_ten_times_the_cap_moves_little_more_than_twice_its_size) {
  const Work work = product(30000, 30000, 30000);
  const int64_t traffic = checked_traffic(Plan(work, total_bytes(work) / 10, kStepSeconds));
  CHECK(traffic <= total_bytes(work) / 3 * 7, traffic);
}

// The schemes need room to pack their inputs, and thin slabs make them reread C too often.
TEST(a_product_of_ten_times_the_cap_has_deep_slabs_and_room_to_pack_them) {
  Work work = product(42368, 42368, 42368);
  work.shape.element_bytes = sizeof(float);
  const int64_t cap = total_bytes(work) / 10;
  const Plan plan(work, cap, kStepSeconds);
  const PerAxis<int64_t> tile = plan.step(0).tile.size;
  CHECK(tile[kDepth] >= 1536, tile[kDepth]);
  CHECK(plan.bytes() <= cap / 10 * 9, plan.bytes());
  CHECK(checked_traffic(plan) <= 2 * total_bytes(work));
}

TEST(only_large_copies_are_cut_to_overlap) {
  const auto steps = [](const Work& work) { return Plan(work, INT64_MAX, kStepSeconds).steps(); };
  CHECK_EQUAL(steps(product(300, 300, 300)), 1);
  CHECK(steps(product(4096, 4096, 4096)) >= 8);
  CHECK_EQUAL(steps(product(100000, 1, 100000, 1, {false, true, true})), 1);
}

TEST(the_rest_of_an_output_is_what_follows_in_its_packed_form) {
  const Work work = product(9, 9, 9, 9);
  const Tile tile{{1, 2, 3, 4}, {3, 4, 2, 5}};
  for (int64_t entries = 0; entries < int64_t{3} * 4 * 2; ++entries) {
    std::vector<int> visits(size_t{3} * 4 * 2);
    for (const auto& [first, size] : rest_of_output(work, tile, entries)) {
      CHECK(first[kDepth] == 0 && size[kDepth] == 9);
      for (int64_t at = 0; at < size[kItems] * size[kCols] * size[kRows]; ++at) {
        const int64_t item = first[kItems] - 1 + at / size[kRows] / size[kCols];
        const int64_t col = first[kCols] - 3 + at / size[kRows] % size[kCols];
        ++visits.at((item * 2 + col) * 4 + first[kRows] - 2 + at % size[kRows]);
      }
    }
    for (size_t at = 0; at < visits.size(); ++at) {
      CHECK_EQUAL(visits[at], static_cast<int64_t>(at) < entries ? 0 : 1);
    }
  }
}

}  // namespace
}  // namespace gm::test
