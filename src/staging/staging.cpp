#include "staging/staging.h"

#include <algorithm>

#include "host/host.h"
#include "host/openblas_library.h"
#include "staging/pinned_buffer.h"
#include "staging/pipeline.h"
#include "staging/problem_tiles.h"
#include "staging/short_call.h"

namespace gm::staging {
namespace {

static_assert(Grain{}.most_chunk_bytes * Channel::kChunks <= PinnedBuffer::kRingBytes);

// The work of one call, as far as it does not depend on the problem's type.
class StagedCall {
 public:
  StagedCall(const Work& work, const Grain& grain) : work_(work), grain_(grain) {}

  // `follows_stream` says that the queue's earlier work may write the arrays.
  void run_on_gpu(gpu::Queue& queue, TileWorker& worker, bool follows_stream, bool must_run) {
    plan_in(queue.scratch_left());
    if (follows_stream) {
      if (run_short_call(queue, *plan_, worker)) return;
      queue.wait();
    }
    PinnedBuffer pinned(queue);
    gpu::SideStream kernels(queue);
    std::optional<gpu::Scratch> scratch;
    std::byte* memory = nullptr;
    if (take_scratch(kernels.queue(), scratch)) {
      memory = static_cast<std::byte*>(scratch->data());
    } else if (must_run) {  // kernels can address pinned memory too, though slowly
      plan_.emplace(work_, PinnedBuffer::kSpareBytes, grain_.step_seconds);
      memory = pinned.spare();
    } else {
      fail(GM_OUT_OF_MEMORY, "the GPU has no room for tiles of the host arrays");
    }
    constexpr int64_t kChunksWanted = 16;  // the bus waits for the first, and the crew for the last
    const int64_t chunk_bytes =
        std::clamp(round_up(plan_->bytes() / kChunksWanted, grain_.least_chunk_bytes),
                   grain_.least_chunk_bytes, grain_.most_chunk_bytes);
    run_pipeline(kernels, {*plan_, memory, pinned, chunk_bytes}, worker, delivered_);
  }

  bool delivered_nothing() const { return delivered_.transfers == 0 && delivered_.bytes == 0; }

  // Tiles with all their terms, which together are the part of C that has not been delivered.
  template <class Visit>
  void for_each_missing_tile(Visit visit) const {
    if (delivered_nothing()) {
      visit(work_.whole());
      return;
    }
    for (int64_t index = 0; index < plan_->steps(); ++index) {
      const auto [tile, uses] = plan_->step(index);
      if (!uses[kC].first || uses[kC].block < delivered_.transfers) continue;
      const int64_t bytes = uses[kC].block == delivered_.transfers ? delivered_.bytes : 0;
      for (const Tile& rest : rest_of_output(work_, tile, bytes / work_.shape.element_bytes))
        visit(rest);
    }
  }

 private:
  void plan_in(int64_t room) {
    plan_.emplace(work_, std::max(room, grain_.least_budget), grain_.step_seconds);
  }

  // The card may have less room than the cap, so this tries ever smaller plans.
  bool take_scratch(gpu::Queue& queue, std::optional<gpu::Scratch>& scratch) {
    for (int64_t room = queue.scratch_left(); !scratch.emplace(queue, plan_->bytes());
         plan_in(room)) {
      room = std::min(room, plan_->bytes()) / 3 * 2;
      if (room < grain_.least_budget) return false;
    }
    return true;
  }

  Work work_;
  Grain grain_;
  std::optional<Plan> plan_;
  Progress delivered_;
};

}  // namespace

template <class Problem>
Result run(gpu::Queue& queue, const Options& options, const Problem& p, const Residence& residence,
           bool host_may_finish, const Grain& grain, bool caller_may_redo) {
  // A GPU that fails while it writes to C leaves entries of which nobody knows whether they are old
  // or new. So if the host may need the old ones, even a pinned C comes back through the buffers.
  const bool needs_old_output = p.reads_output() || p.c.data == p.a.data || p.c.data == p.b.data;
  ProblemTiles<Problem> tiles(p, options, residence, host_may_finish && needs_old_output);
  StagedCall call(tiles.work(), grain);
  try {
    call.run_on_gpu(queue, tiles, !residence.all(Memory::kOrdinary), !host_may_finish);
    tiles.finish_output();
    return tiles.result();
  } catch (const std::exception& error) {
    const bool output_lost = !needs_copy(residence.c) && needs_old_output && tiles.started();
    if (!host_may_finish) throw;
    if (output_lost) fail(GM_DEVICE_ERROR, error.what());
  }
  Route route = host_route(shape_of(p), options, "the GPU failed or was full");
  if (call.delivered_nothing()) {
    if (caller_may_redo) return {route, {route.kernel}, true};
  } else if (!host::has_openblas()) {
    route.kernel = Kernel::kHostLoop;  // slow, but C must not be left half updated
  }
  call.for_each_missing_tile([&](const Tile& tile) { host::run(route.kernel, part(p, tile)); });
  tiles.finish_output();
  return {route, {route.kernel}};
}

#define GM_INSTANTIATE(Problem)                                                            \
  template Result run(gpu::Queue&, const Options&, const Problem&, const Residence&, bool, \
                      const Grain&, bool);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::staging
