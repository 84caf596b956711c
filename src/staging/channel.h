// One direction of the bus. Blocks pass through it in order, in chunks. Each chunk takes two legs:
// the crew's, between the caller's array and a pinned buffer, and the bus's.
#pragma once
#include <array>
#include <deque>

#include "gpu/transfer.h"
#include "staging/copy_crew.h"

namespace gm::staging {

struct Transfer {
  HostBlock host;
  std::byte* device;  // holds the packed form
  bool direct;        // the GPU may copy it with no buffer between
};

// A place in the series of transfers: so many whole ones, and so many bytes of the next.
struct Progress {
  int64_t transfers = 0;
  int64_t bytes = 0;
};

class Channel {
 public:
  static constexpr int kChunks =
      8;  // in flight; with fewer, the bus and the crew wait for each other

  // `buffers` is pinned, and holds kChunks chunks.
  Channel(const gpu::Queue& parent, Direction direction, std::byte* buffers, int64_t chunk_bytes);

  void add(const Transfer& transfer);
  // Starts whatever can start, without waiting. False if nothing could.
  bool advance();

  int64_t added() const { return added_; }
  int64_t arrived() const { return arrived_; }
  // What has begun its last leg. On the way to the host that leg cannot fail, and it is over by the
  // time the channel has been destroyed.
  const Progress& handed_over() const { return handed_over_; }

 private:
  enum class Leg : uint8_t { kCrew, kBus };
  struct Chunk {
    HostCopy copy;  // has no buffer if the transfer is direct
    std::byte* device;
    CopyJob job;

    bool ends_transfer() const { return copy.first + copy.count == copy.block.bytes(); }
  };

  Chunk& chunk(int64_t index);
  void cut_chunk(int64_t index);
  void start(Leg leg, int64_t index);
  bool finished(Leg leg, int64_t index);

  gpu::SideStream stream_;
  Direction direction_;
  std::byte* buffers_;
  int64_t chunk_bytes_;
  std::deque<Transfer> waiting_;
  int64_t bytes_cut_ = 0;  // of the first waiting transfer
  std::array<Chunk, kChunks> chunks_{};
  int64_t began_first_leg_ = 0, began_last_leg_ = 0, ended_ = 0;  // counts of chunks
  int64_t added_ = 0, arrived_ = 0;                               // counts of transfers
  Progress handed_over_;
};

}  // namespace gm::staging
