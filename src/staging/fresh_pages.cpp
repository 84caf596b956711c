#include "staging/fresh_pages.h"

#include <sys/mman.h>

#include <algorithm>

namespace gm::staging {
namespace {

constexpr int64_t kHugePageBytes = int64_t{2} << 20;
// Copies queue behind these, so a turn leaves some threads free.
constexpr int64_t kBytesATurn = 8 * kHugePageBytes;
// C may be a mapped file that is larger than memory.
constexpr int64_t kMostBytes = int64_t{2} << 30;

}  // namespace

FreshPages::FreshPages(const HostBlock& output) {
  if (output.runs > 1 || output.groups > 1) return;
  const auto head =
      static_cast<int64_t>(-reinterpret_cast<uintptr_t>(output.data) % kHugePageBytes);
  const int64_t pages = (std::min(output.run_bytes, kMostBytes) - head) / kHugePageBytes;
  if (pages < 2) return;  // the caller's own thread would take a single one
  next_ = output.data + head;
  end_ = next_ + pages * kHugePageBytes;
}

void FreshPages::advance() {
  if (next_ == end_ || !job_.done()) return;
  const int64_t bytes = std::min<int64_t>(end_ - next_, kBytesATurn);
  // Where this fails, as before Linux 5.14, the pages come in when they are written.
  job_.start(bytes, kHugePageBytes, [first = next_](int64_t offset, int64_t count) {
    madvise(first + offset, count, kPopulateWrite);
  });
  next_ += bytes;
}

}  // namespace gm::staging
