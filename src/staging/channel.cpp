#include "staging/channel.h"

#include <algorithm>

namespace gm::staging {
namespace {

// The GPU copies evenly spaced runs in one go, but is slower than the crew if they are short.
bool suits_the_bus(const HostBlock& block) {
  constexpr int64_t kLeastRunBytes = 512;
  if (!block.region.is_whole()) return false;
  return block.runs == 1 || (block.groups == 1 && block.run_bytes >= kLeastRunBytes &&
                             block.run_pitch >= block.run_bytes);
}

}  // namespace

Channel::Channel(const gpu::Queue& parent, Direction direction, std::byte* buffers,
                 int64_t chunk_bytes)
    : stream_(parent), direction_(direction), buffers_(buffers), chunk_bytes_(chunk_bytes) {}

Channel::Chunk& Channel::chunk(int64_t index) { return chunks_[index % kChunks]; }

void Channel::add(const Transfer& transfer) {
  waiting_.push_back(transfer);
  ++added_;
}

bool Channel::advance() {
  const Leg first_leg = direction_ == Direction::kToGpu ? Leg::kCrew : Leg::kBus;
  const Leg last_leg = direction_ == Direction::kToGpu ? Leg::kBus : Leg::kCrew;
  const int64_t before = began_first_leg_ + began_last_leg_ + ended_;
  for (; began_last_leg_ < began_first_leg_ && finished(first_leg, began_last_leg_);
       ++began_last_leg_) {
    start(last_leg, began_last_leg_);
    const Chunk& begun = chunk(began_last_leg_);
    handed_over_.bytes += begun.copy.count;
    if (begun.ends_transfer()) handed_over_ = {handed_over_.transfers + 1, 0};
  }
  for (; ended_ < began_last_leg_ && finished(last_leg, ended_); ++ended_) {
    if (chunk(ended_).ends_transfer()) ++arrived_;
  }
  for (; !waiting_.empty() && began_first_leg_ < ended_ + kChunks; ++began_first_leg_) {
    cut_chunk(began_first_leg_);
    start(first_leg, began_first_leg_);
  }
  return began_first_leg_ + began_last_leg_ + ended_ != before;
}

void Channel::cut_chunk(int64_t index) {
  const Transfer& transfer = waiting_.front();
  const bool direct = transfer.direct && suits_the_bus(transfer.host);
  const int64_t left = transfer.host.bytes() - bytes_cut_;
  Chunk& next = chunk(index);
  next.copy = {direction_, transfer.host, bytes_cut_, direct ? left : std::min(left, chunk_bytes_),
               direct ? nullptr : buffers_ + index % kChunks * chunk_bytes_};
  next.device = transfer.device + bytes_cut_;
  bytes_cut_ += next.copy.count;
  if (next.ends_transfer()) {
    waiting_.pop_front();
    bytes_cut_ = 0;
  }
}

void Channel::start(Leg leg, int64_t index) {
  Chunk& next = chunk(index);
  const bool direct = next.copy.buffer == nullptr;
  if (leg == Leg::kCrew) {
    if (!direct) next.job.start(next.copy);
    return;
  }
  const HostBlock host = direct ? next.copy.block : HostBlock{next.copy.buffer, next.copy.count};
  const gpu::Queue& queue = stream_.queue();
  if (direction_ == Direction::kToGpu) {
    queue.copy(next.device, host.run_bytes, host.data, host.run_pitch, host.run_bytes, host.runs);
  } else {
    queue.copy(host.data, host.run_pitch, next.device, host.run_bytes, host.run_bytes, host.runs);
  }
  stream_.mark();
}

bool Channel::finished(Leg leg, int64_t index) {
  return leg == Leg::kCrew ? chunk(index).job.done() : stream_.marks_passed() > index;
}

}  // namespace gm::staging
