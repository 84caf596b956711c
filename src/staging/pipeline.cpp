#include "staging/pipeline.h"

#include <algorithm>

#include "staging/fresh_pages.h"

namespace gm::staging {
namespace {

class Pipeline {
 public:
  Pipeline(gpu::SideStream& kernels, const PipelineSetup& setup, TileWorker& worker,
           Progress& delivered)
      : setup_(setup),
        plan_(setup.plan),
        worker_(worker),
        delivered_(delivered),
        kernels_(kernels),
        up_stream_(kernels.queue()),
        down_stream_(kernels.queue()),
        up_(up_stream_, Direction::kToGpu, setup.buffers, setup.chunk_bytes),
        down_(down_stream_, Direction::kToHost, setup.buffers, setup.chunk_bytes),
        next_(plan_.step(0)) {
    up_stream_.follow(kernels.mark());  // until then the device memory is someone else's
  }
  ~Pipeline() { delivered_ = down_.handed_over(); }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void run() {
    const Transfer output = worker_.transfer(kC, plan_.work().whole(), nullptr);
    FreshPages pages(staged(kC) && !output.pinned ? output.host : HostBlock{});
    while (retired_ < plan_.steps() || down_.arrived() < down_.added()) {
      while (admitted_ < plan_.steps() && has_room(next_)) admit();
      pages.advance();
      const bool sent = up_.advance();
      while (!uploads_needed_.empty() && uploads_needed_.front() <= up_.handed_over().transfers)
        launch();
      const bool fetched = down_.advance();
      while (!running_.empty() && running_.front().passed()) retire();
      if (!sent && !fetched) host::help_or_yield();
    }
  }

 private:
  bool staged(Operand operand) const { return plan_.work().staged[operand]; }

  std::byte* packed(Operand operand, const Step& step) const {
    if (!staged(operand)) return nullptr;
    return setup_.device_memory + plan_.offset(operand, step.uses[operand].block);
  }

  // Whether the blocks that had the step's slots before it have left.
  bool has_room(const Step& step) const {
    return std::all_of(kOperands.begin(), kOperands.end(), [&](Operand operand) {
      const int64_t gone = operand == kC ? down_.arrived() : used_up_[operand];
      return !staged(operand) || step.uses[operand].block < gone + plan_.slots(operand);
    });
  }

  void admit() {
    for (const Operand operand : kOperands) {
      const bool read = operand != kC || plan_.work().shape.reads_output;
      if (!staged(operand) || !read || !next_.uses[operand].first) continue;
      up_.add(worker_.transfer(operand, next_.tile, packed(operand, next_)));
    }
    uploads_needed_.push_back(up_.added());
    if (++admitted_ < plan_.steps()) next_ = plan_.step(admitted_);
  }

  void launch() {
    const Step step = plan_.step(launched_++);
    up_.precede(kernels_, uploads_needed_.front());
    uploads_needed_.pop_front();
    worker_.compute(kernels_.queue(), step.tile,
                    {packed(kA, step), packed(kB, step), packed(kC, step)});
    running_.push_back(kernels_.mark());
    if (!staged(kC) || !step.uses[kC].last) return;
    down_.add(worker_.transfer(kC, step.tile, packed(kC, step)), running_.back());
  }

  void retire() {
    const Step step = plan_.step(retired_++);
    for (const Operand operand : kOperands) used_up_[operand] += step.uses[operand].last ? 1 : 0;
    running_.pop_front();
  }

  const PipelineSetup& setup_;
  const Plan& plan_;
  TileWorker& worker_;
  Progress& delivered_;
  gpu::SideStream& kernels_;
  gpu::SideStream up_stream_, down_stream_;
  Channel up_, down_;
  // A step is admitted when it has slots, launched when its blocks are on the bus, and retired when
  // its kernels have ended.
  int64_t admitted_ = 0, launched_ = 0, retired_ = 0;
  Step next_;                           // to be admitted
  std::deque<int64_t> uploads_needed_;  // by each step that waits to be launched
  std::deque<gpu::Mark> running_;       // the end of each step that waits to be retired
  PerOperand<int64_t> used_up_{};       // blocks whose last step has been retired
};

}  // namespace

void run_pipeline(gpu::SideStream& kernels, const PipelineSetup& setup, TileWorker& worker,
                  Progress& delivered) {
  Pipeline(kernels, setup, worker, delivered).run();
}

}  // namespace gm::staging
