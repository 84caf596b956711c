#include "staging/channel.h"

#include <algorithm>

namespace gm::staging {

Channel::Channel(gpu::SideStream& stream, Direction direction, PinnedBuffer& buffers,
                 int64_t chunk_bytes)
    : stream_(stream), direction_(direction), buffers_(buffers), chunk_bytes_(chunk_bytes) {}

Channel::Chunk& Channel::chunk(int64_t index) { return chunks_[index % kChunks]; }

void Channel::add(const Transfer& transfer, std::optional<gpu::Mark> after) {
  waiting_.emplace_back(transfer, after);
  ++added_;
}

bool Channel::advance() {
  const Leg first_leg = direction_ == Direction::kToGpu ? Leg::kCrew : Leg::kBus;
  const Leg last_leg = direction_ == Direction::kToGpu ? Leg::kBus : Leg::kCrew;
  const int64_t before = began_first_leg_ + began_last_leg_ + ended_;
  for (; began_last_leg_ < began_first_leg_ && finished(first_leg, began_last_leg_);
       ++began_last_leg_) {
    start(last_leg, began_last_leg_);
    const Crossing& begun = chunk(began_last_leg_).crossing;
    handed_over_.bytes += begun.count;
    if (begun.ends_transfer()) handed_over_ = {handed_over_.transfers + 1, 0};
  }
  for (; ended_ < began_last_leg_ && finished(last_leg, ended_); ++ended_) {
    if (chunk(ended_).crossing.ends_transfer()) ++arrived_;
  }
  for (; !waiting_.empty() && began_first_leg_ < ended_ + kChunks; ++began_first_leg_) {
    cut_chunk(began_first_leg_);
    start(first_leg, began_first_leg_);
  }
  return began_first_leg_ + began_last_leg_ + ended_ != before;
}

void Channel::precede(gpu::SideStream& user, int64_t transfers) {
  for (int64_t index = ended_, ends = arrived_; ends < transfers; ++index) {
    if (chunk(index).crossing.ends_transfer() && ++ends == transfers)
      user.follow(chunk(index).crossed);
  }
}

void Channel::cut_chunk(int64_t index) {
  const auto& [transfer, after] = waiting_.front();
  const int64_t left = transfer.host.bytes() - bytes_cut_;
  Chunk& next = chunk(index);
  next.crossing = {direction_, transfer, bytes_cut_,
                   transfer.direct ? left : std::min(left, chunk_bytes_),
                   transfer.direct ? nullptr : buffers_.next_piece(direction_, chunk_bytes_)};
  next.after = bytes_cut_ == 0 ? after : std::nullopt;
  bytes_cut_ += next.crossing.count;
  if (next.crossing.ends_transfer()) {
    waiting_.pop_front();
    bytes_cut_ = 0;
  }
}

void Channel::start(Leg leg, int64_t index) {
  Chunk& next = chunk(index);
  if (leg == Leg::kCrew) return next.crossing.start_crew(next.copy);
  if (next.after) stream_.follow(*next.after);
  next.crossing.start_bus(stream_.queue());
  next.crossed = stream_.mark();
}

bool Channel::finished(Leg leg, int64_t index) {
  return leg == Leg::kCrew ? chunk(index).copy.done() : chunk(index).crossed.passed();
}

}  // namespace gm::staging
