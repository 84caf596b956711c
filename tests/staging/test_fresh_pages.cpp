#include <unistd.h>

#include <algorithm>
#include <vector>

#include "staging/fresh_pages.h"
#include "support/mapping.h"

namespace gm::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

// 40 MiB that start on the boundary of a huge page, and have never been touched.
class Untouched {
 public:
  std::byte* at(int64_t mib) const {
    const uintptr_t head = -reinterpret_cast<uintptr_t>(mapping_.data()) % (2 * kMiB);
    return mapping_.data() + head + mib * kMiB;
  }

  int64_t resident_mib(int64_t first, int64_t end) const {
    std::vector<unsigned char> pages((end - first) * kMiB / getpagesize());
    CHECK(mincore(at(first), (end - first) * kMiB, pages.data()) == 0);
    return std::count_if(pages.begin(), pages.end(), [](auto page) { return page & 1; }) *
           getpagesize() / kMiB;
  }

 private:
  Mapping<std::byte> mapping_{42 * kMiB};
};

TEST(the_whole_huge_pages_of_a_new_output_come_in_and_keep_their_bytes) {
  if (madvise(nullptr, 0, staging::kPopulateWrite) != 0) throw Skipped{"it needs Linux 5.14"};
  const Untouched memory;
  *memory.at(5) = std::byte{7};
  staging::FreshPages({memory.at(3) + 4, 10 * kMiB}).advance();
  CHECK(memory.resident_mib(4, 12) == 8);
  CHECK(memory.resident_mib(0, 40) == 8);
  CHECK(*memory.at(5) == std::byte{7});
}

TEST(the_gaps_of_an_output_take_no_memory) {
  const Untouched memory;
  staging::FreshPages({memory.at(0), 6 * kMiB, 2, 20 * kMiB}).advance();
  CHECK(memory.resident_mib(0, 40) == 0);
}

}  // namespace
}  // namespace gm::test
