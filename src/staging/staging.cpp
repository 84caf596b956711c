#include "staging/staging.h"

#include <algorithm>
#include <utility>

#include "host/host.h"
#include "host/openblas_library.h"
#include "staging/dense_copy.h"
#include "staging/part.h"
#include "staging/pinned_buffer.h"
#include "staging/pipeline.h"

namespace gm::staging {
namespace {

static_assert(Grain{}.most_chunk_bytes * Channel::kChunks * 2 < PinnedBuffer::kBytes);

// Kernels work on device and managed arrays where they lie.
bool needs_copy(Memory memory) { return memory == Memory::kOrdinary || memory == Memory::kPinned; }

// Gives the pipeline the blocks and kernels of one problem.
template <class Problem>
class ProblemTiles final : public TileWorker {
 public:
  using T = typename Problem::Element;

  ProblemTiles(const Problem& p, const Options& options, const Residence& residence)
      : p_(p), options_(options), residence_(residence) {}

  HostBlock block(Operand operand, const Tile& tile) const override {
    const Problem piece = part(p_, tile);
    const View<const T> view =
        PerOperand<View<const T>>{piece.a, piece.b, piece.c.as_const()}[operand];
    return host_block(view, distinct_items(view, piece.batch));
  }

  void compute(gpu::Queue& queue, const Tile& tile, const PerOperand<std::byte*>& packed) override {
    Problem piece = part(p_, tile);
    move_to(packed[kA], piece.a);
    move_to(packed[kB], piece.b);
    move_to(packed[kC], piece.c);
    const Residence on_gpu{Memory::kDevice, Memory::kDevice, Memory::kDevice, residence_.device};
    const Route route = choose_route(shape_of(piece), on_gpu, options_, {1, queue.card()});
    const bool first = !std::exchange(started_, true);
    const gpu::Outcome outcome = gpu::run(queue, route.kernel, piece, result_.outcome.receipt);
    if (first) result_ = {route, outcome};
    result_.outcome.receipt = outcome.receipt;
  }

  bool started() const { return started_; }
  const Result& result() const { return result_; }

 private:
  template <class Element>
  static void move_to(std::byte* packed, View<Element>& view) {
    if (packed != nullptr) view = packed_twin(view, reinterpret_cast<Element*>(packed));
  }

  const Problem& p_;
  const Options& options_;
  const Residence& residence_;
  bool started_ = false;
  Result result_{};
};

// The work of one call, as far as it does not depend on the problem's type.
class StagedCall {
 public:
  StagedCall(const Work& work, const Grain& grain) : work_(work), grain_(grain) {}

  void run_on_gpu(const gpu::Queue& queue, TileWorker& worker, const PerOperand<bool>& direct,
                  bool sends_output, bool must_run) {
    const PinnedBuffer pinned(queue);
    gpu::SideStream kernels(queue);
    const int64_t chunks_bytes = grain_.most_chunk_bytes * Channel::kChunks * 2;
    std::optional<gpu::Scratch> scratch;
    std::byte* memory = nullptr;
    if (plan_in_scratch(kernels.queue(), scratch)) {
      memory = scratch ? static_cast<std::byte*>(scratch->data()) : nullptr;
    } else if (must_run) {  // kernels can address pinned memory too, though slowly
      plan_.emplace(work_, PinnedBuffer::kBytes - chunks_bytes, grain_.least_step_bytes);
      memory = pinned.data() + chunks_bytes;
    } else {
      fail(GM_OUT_OF_MEMORY, "the GPU has no room for tiles of the host arrays");
    }
    constexpr int64_t kChunksWanted = 16;  // the bus waits for the first, and the crew for the last
    const int64_t chunk_bytes =
        std::clamp(round_up(plan_->bytes() / kChunksWanted, grain_.least_chunk_bytes),
                   grain_.least_chunk_bytes, grain_.most_chunk_bytes);
    run_pipeline(kernels, {*plan_, memory, pinned.data(), chunk_bytes, direct, sends_output},
                 worker, delivered_);
  }

  bool delivered_nothing() const { return delivered_.transfers == 0 && delivered_.bytes == 0; }

  // Tiles with all their terms, which together are the part of C that has not been delivered.
  template <class Visit>
  void for_each_missing_tile(Visit visit) const {
    if (delivered_nothing()) {
      visit(Tile{{}, work_.size});
      return;
    }
    for (int64_t index = 0; index < plan_->steps(); ++index) {
      const auto [tile, uses] = plan_->step(index);
      if (!uses[kC].first || uses[kC].block < delivered_.transfers) continue;
      const int64_t bytes = uses[kC].block == delivered_.transfers ? delivered_.bytes : 0;
      for (const Tile& rest : rest_of_output(work_, tile, bytes / work_.element_bytes)) visit(rest);
    }
  }

 private:
  // The card may have less room than the cap, so this tries ever smaller plans.
  bool plan_in_scratch(gpu::Queue& queue, std::optional<gpu::Scratch>& scratch) {
    int64_t budget = queue.scratch_left() / 4 * 3;  // the kernels need some too
    do {
      plan_.emplace(work_, std::max(budget, grain_.least_budget), grain_.least_step_bytes);
      if (plan_->bytes() == 0) return true;
      if (scratch.emplace(queue, plan_->bytes())) {
        queue.wait();  // other streams will use it
        return true;
      }
      budget = std::min(budget, plan_->bytes()) / 2;
    } while (budget >= grain_.least_budget);
    return false;
  }

  Work work_;
  Grain grain_;
  std::optional<Plan> plan_;
  Progress delivered_;
};

}  // namespace

template <class Problem>
Result run(const gpu::Queue& queue, const Options& options, const Problem& p,
           const Residence& residence, bool host_may_finish, const Grain& grain,
           bool caller_may_redo) {
  const Shape shape = shape_of(p);
  StagedCall call({shape,
                   {needs_copy(residence.a), needs_copy(residence.b), needs_copy(residence.c)},
                   {p.a.batch_step != 0, p.b.batch_step != 0, true}},
                  grain);
  // A GPU that fails while it writes to C leaves entries of which nobody knows whether they are old
  // or new. So if the host may need the old ones, even a pinned C comes back through the buffers.
  const bool needs_old_output = p.reads_output() || p.c.data == p.a.data || p.c.data == p.b.data;
  const PerOperand<bool> direct{
      residence.a == Memory::kPinned, residence.b == Memory::kPinned,
      residence.c == Memory::kPinned && !(host_may_finish && needs_old_output)};
  ProblemTiles<Problem> tiles(p, options, residence);
  try {
    if (!residence.all(Memory::kOrdinary)) queue.wait();
    call.run_on_gpu(queue, tiles, direct, p.reads_output(), !host_may_finish);
    return tiles.result();
  } catch (const std::exception& error) {
    const bool output_lost = !needs_copy(residence.c) && needs_old_output && tiles.started();
    if (!host_may_finish) throw;
    if (output_lost) fail(GM_DEVICE_ERROR, error.what());
  }
  Route route = host_route(shape, options, "the GPU failed or was full");
  if (call.delivered_nothing()) {
    if (caller_may_redo) return {route, {route.kernel}, true};
  } else if (!host::has_openblas()) {
    route.kernel = Kernel::kHostLoop;  // slow, but C must not be left half updated
  }
  call.for_each_missing_tile([&](const Tile& tile) { host::run(route.kernel, part(p, tile)); });
  return {route, {route.kernel}};
}

#define GM_INSTANTIATE(Problem)                                                                  \
  template Result run(const gpu::Queue&, const Options&, const Problem&, const Residence&, bool, \
                      const Grain&, bool);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

}  // namespace gm::staging
