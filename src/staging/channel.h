// One direction of the bus. Blocks pass through it in order, in chunks. While some take the
// crew's leg, others take the bus's.
#pragma once
#include <array>
#include <deque>

#include "gpu/transfer.h"
#include "staging/crossing.h"
#include "staging/pinned_buffer.h"

namespace gm::staging {

// A place in the series of transfers: so many whole ones, and so many bytes of the next.
struct Progress {
  int64_t transfers = 0;
  int64_t bytes = 0;
};

class Channel {
 public:
  // In flight. With fewer, the bus and the crew wait for each other.
  static constexpr int kChunks = 8;

  Channel(gpu::SideStream& stream, Direction direction, PinnedBuffer& buffers, int64_t chunk_bytes);

  // The GPU touches the transfer's device memory only once it has passed `after`.
  void add(const Transfer& transfer, std::optional<gpu::Mark> after = std::nullopt);
  // Starts whatever can start, without waiting. False if nothing could.
  bool advance();

  // Holds `user` back until the first so many transfers, which have been handed over, are on the
  // GPU.
  void precede(gpu::SideStream& user, int64_t transfers);

  int64_t added() const { return added_; }
  int64_t arrived() const { return arrived_; }
  // What has begun its last leg. On the way to the host that leg cannot fail, and it is over by the
  // time the channel has been destroyed.
  const Progress& handed_over() const { return handed_over_; }

 private:
  enum class Leg : uint8_t { kCrew, kBus };
  struct Chunk {
    Crossing crossing;
    std::optional<gpu::Mark> after;
    gpu::Mark crossed;
    host::Job copy;
  };

  Chunk& chunk(int64_t index);
  void cut_chunk(int64_t index);
  void start(Leg leg, int64_t index);
  bool finished(Leg leg, int64_t index);

  gpu::SideStream& stream_;
  Direction direction_;
  PinnedBuffer& buffers_;
  int64_t chunk_bytes_;
  std::deque<std::pair<Transfer, std::optional<gpu::Mark>>> waiting_;
  int64_t bytes_cut_ = 0;  // of the first waiting transfer
  std::array<Chunk, kChunks> chunks_{};
  int64_t began_first_leg_ = 0, began_last_leg_ = 0, ended_ = 0;  // counts of chunks
  int64_t added_ = 0, arrived_ = 0;                               // counts of transfers
  Progress handed_over_;
};

}  // namespace gm::staging
