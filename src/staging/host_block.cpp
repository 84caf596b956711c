#include "staging/host_block.h"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gm::staging {
namespace {

#ifdef __SSE2__
// These stores do not first read the line that they replace, and leave nothing in a core's cache
// for the bus to fetch from there. That makes a 2048^3 product a quarter faster than memcpy does.
void copy_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int64_t kLine = 64;
  if (bytes < 8 * kLine) {
    std::memcpy(to, from, bytes);
    return;
  }
  const auto head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % kLine);
  const int64_t tail = head + (bytes - head) / kLine * kLine;
  std::memcpy(to, from, head);
  for (int64_t line = head; line < tail; line += kLine) {
    for (int64_t at = 0; at < kLine; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + line + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + line + at)));
    }
  }
  std::memcpy(to + tail, from + tail, bytes - tail);
}
// No atomic operation orders such stores.
void publish_copies() { _mm_sfence(); }
#else
void copy_past_cache(std::byte* to, const std::byte* from, int64_t bytes) {
  std::memcpy(to, from, bytes);
}
void publish_copies() {}
#endif

// Calls copy(address, offset from `first`, bytes) for each run, or part of one, in the range.
template <class Copy>
void for_each_run(const HostBlock& block, int64_t first, int64_t count, Copy copy) {
  const int64_t row_count = block.run_bytes / block.element_bytes;
  int64_t skip = first % block.run_bytes;
  int64_t run = first / block.run_bytes % block.runs;
  int64_t group = first / block.run_bytes / block.runs;
  for (int64_t done = 0; done < count; skip = 0) {
    const int64_t bytes = std::min(block.run_bytes - skip, count - done);
    const Region::Span rows = block.region.rows_in(run, row_count);
    const int64_t begin = std::max(skip, rows.first * block.element_bytes);
    const int64_t end = std::min(skip + bytes, rows.end * block.element_bytes);
    if (begin < end)
      copy(block.data + group * block.group_pitch + run * block.run_pitch + begin,
           done + begin - skip, end - begin);
    done += bytes;
    if (++run == block.runs) {
      run = 0;
      ++group;
    }
  }
  publish_copies();
}

}  // namespace

HostBlock HostBlock::joined() const {
  if (!region.is_whole()) return *this;
  if (runs > 1 && run_pitch == run_bytes) {
    return HostBlock{data, run_bytes * runs, groups, group_pitch}.joined();
  }
  if (groups > 1 && runs == 1) return HostBlock{data, run_bytes, groups, group_pitch}.joined();
  if (groups > 1 && group_pitch == runs * run_pitch) {
    return {data, run_bytes, runs * groups, run_pitch};
  }
  return *this;
}

// The GPU copies evenly spaced runs in one go, but is slower than the crew if they are short.
bool HostBlock::suits_the_bus() const {
  constexpr int64_t kLeastRunBytes = 512;
  if (!region.is_whole()) return false;
  return runs == 1 || (groups == 1 && run_bytes >= kLeastRunBytes && run_pitch >= run_bytes);
}

void HostBlock::pack(std::byte* packed, int64_t first, int64_t count, Stores stores) const {
  for_each_run(*this, first, count, [=](const std::byte* run, int64_t at, int64_t bytes) {
    if (stores == Stores::kThroughTheCache) {
      std::memcpy(packed + at, run, bytes);
    } else {
      copy_past_cache(packed + at, run, bytes);
    }
  });
}

void HostBlock::unpack(const std::byte* packed, int64_t first, int64_t count,
                       const Merge& merge) const {
  for_each_run(*this, first, count, [&](std::byte* run, int64_t at, int64_t bytes) {
    if (merge) {
      merge(run, packed + at, bytes);
    } else {
      copy_past_cache(run, packed + at, bytes);
    }
  });
}

}  // namespace gm::staging
