// Has the crew fault in the pages of a new C while the inputs go up. Otherwise the faults come as C
// is unpacked, when each thread would zero the same huge page, or take a fault for each small one.
#pragma once
#include "host/crew.h"
#include "staging/host_block.h"

namespace gm::staging {

inline constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which glibc lacks before 2.35

class FreshPages {
 public:
  // Only a block without gaps is taken: the pages of its gaps may never be needed.
  explicit FreshPages(const HostBlock& output);

  // Starts on the next few pages if the crew is done with the last. No byte changes.
  void advance();

 private:
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  host::Job job_;
};

}  // namespace gm::staging
