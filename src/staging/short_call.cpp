#include "staging/short_call.h"

#include "gpu/transfer.h"
#include "staging/pinned_buffer.h"

namespace gm::staging {
namespace {

// With more, it pays to overlap the crew's work with the bus's.
constexpr int64_t kMostBufferedBytes = int64_t{2} << 20;
// A kernel writes this much across the bus sooner than a copy would be done, and twice as much if
// the columns are whole cache lines.
constexpr int64_t kMostBytesWrittenInPlace = int64_t{512} << 10;

class ShortCall {
 public:
  ShortCall(gpu::Queue& queue, const Plan& plan, TileWorker& worker)
      : queue_(queue), plan_(plan), work_(plan.work()), worker_(worker) {
    for (const Operand operand : kOperands) {
      if (!work_.staged[operand]) continue;
      const Transfer transfer = worker.transfer(operand, work_.whole(), nullptr);
      crossings_[operand] = {Direction::kToGpu, transfer, 0, transfer.host.bytes(), nullptr};
      if (!transfer.direct) buffered_bytes_ += transfer.host.bytes();
    }
  }

  bool run() {
    if (buffered_bytes_ > kMostBufferedBytes) return false;
    try {
      if (plan_.bytes() > 0 && !scratch_.emplace(queue_, plan_.bytes())) return false;
      queue_all();
    } catch (...) {
      queue_.wait();
      throw;
    }
    queue_.wait();
    if (work_.staged[kC]) let_the_crew_copy(crossings_[kC]);
    return true;
  }

 private:
  void queue_all() {
    PerOperand<std::byte*> packed{};
    for (const Operand operand : kOperands) {
      if (work_.staged[operand]) packed[operand] = send(operand);
    }
    Crossing& output = crossings_[kC];
    output.direction = Direction::kToHost;
    const bool in_place = work_.staged[kC] && kernels_should_write_to_host();
    if (in_place) packed[kC] = output.buffer;  // null stands for the caller's own array
    worker_.compute(queue_, work_.whole(), packed);
    if (work_.staged[kC] && !in_place) output.start_bus(queue_);
  }

  // Returns the operand's place on the GPU.
  std::byte* send(Operand operand) {
    Crossing& crossing = crossings_[operand];
    crossing.transfer.device = static_cast<std::byte*>(scratch_->data()) + plan_.offset(operand, 0);
    if (!crossing.transfer.direct) {
      if (!buffer_) buffer_.emplace(queue_);
      crossing.buffer = buffer_->next_piece(operand == kC ? Direction::kToHost : Direction::kToGpu,
                                            round_up(crossing.count, Plan::kAlignment));
    }
    if (operand != kC || work_.shape.reads_output) {
      if (!crossing.transfer.direct) queue_.wait();  // earlier work may write the array
      let_the_crew_copy(crossing);
      crossing.start_bus(queue_);
    }
    return crossing.transfer.device;
  }

  bool kernels_should_write_to_host() const {
    const Crossing& output = crossings_[kC];
    if (work_.shape.reads_output || work_.shape.is_triangle) return false;
    if (!output.transfer.direct) return true;
    std::byte* c = output.transfer.host.data;
    const bool whole_lines = work_.size[kRows] * work_.shape.element_bytes % 128 == 0;
    return output.count <= kMostBytesWrittenInPlace * (whole_lines ? 2 : 1) &&
           reinterpret_cast<uintptr_t>(c) % work_.shape.element_bytes == 0 &&
           gpu::is_mapped(queue_, c);
  }

  static void let_the_crew_copy(const Crossing& crossing) {
    host::Job job;
    crossing.start_crew(job);
  }

  gpu::Queue& queue_;
  const Plan& plan_;
  const Work& work_;
  TileWorker& worker_;
  PerOperand<Crossing> crossings_{};
  int64_t buffered_bytes_ = 0;
  std::optional<PinnedBuffer> buffer_;
  std::optional<gpu::Scratch> scratch_;
};

}  // namespace

bool run_short_call(gpu::Queue& queue, const Plan& plan, TileWorker& worker) {
  return plan.steps() == 1 && ShortCall(queue, plan, worker).run();
}

}  // namespace gm::staging
