#include "staging/crossing.h"

namespace gm::staging {

void Crossing::start_crew(host::Job& job) const {
  if (transfer.direct) return;
  // All threads work on the oldest job, a slice each, so that its buffer is ready soon. Smaller
  // slices than these make them queue for the crew's lock.
  constexpr int64_t kSlices = 16;
  constexpr int64_t kLeastSliceBytes = int64_t{32} << 10;
  job.start(count, round_up(ceil_div(count, kSlices), kLeastSliceBytes),
            [this](int64_t offset, int64_t bytes) {
              if (direction == Direction::kToGpu) {
                transfer.host.pack(buffer + offset, first + offset, bytes, transfer.stores);
              } else {
                transfer.host.unpack(buffer + offset, first + offset, bytes, *transfer.merge);
              }
            });
}

void Crossing::start_bus(const gpu::Queue& queue) const {
  const HostBlock host = transfer.direct ? transfer.host : HostBlock{buffer, count};
  std::byte* device = transfer.device + first;
  if (direction == Direction::kToGpu) {
    queue.copy(device, host.run_bytes, host.data, host.run_pitch, host.run_bytes, host.runs);
  } else {
    queue.copy(host.data, host.run_pitch, device, host.run_bytes, host.run_bytes, host.runs);
  }
}

}  // namespace gm::staging
