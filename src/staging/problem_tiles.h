// The blocks and kernels of one problem, for the code that moves its bytes.
#pragma once
#include <utility>

#include "host/vectorised.h"
#include "staging/dense_copy.h"
#include "staging/part.h"
#include "staging/staging.h"
#include "staging/tile_worker.h"

namespace gm::staging {

// Kernels work on device and managed arrays where they lie.
inline bool needs_copy(Memory memory) {
  return memory == Memory::kOrdinary || memory == Memory::kPinned;
}

template <class Problem>
class ProblemTiles final : public TileWorker {
 public:
  using T = typename Problem::Element;

  // With `guards_output` the GPU never writes to a pinned C itself.
  ProblemTiles(const Problem& p, const Options& options, const Residence& residence,
               bool guards_output)
      : p_(p),
        options_(options),
        memory_{residence.a, residence.b, residence.c},
        guards_output_(guards_output) {
    if (!kIsProduct || !p.reads_output() || !needs_copy(residence.c)) return;
    // The crew adds beta C as it unpacks the product, so C crosses the bus only once.
    p_.beta = T(0);
    guards_output_ = true;
    merge_ = [beta = p.beta](std::byte* entries, const std::byte* fresh, int64_t bytes) {
      add_to_multiple(reinterpret_cast<T*>(entries), beta, reinterpret_cast<const T*>(fresh),
                      bytes / sizeof(T));
    };
  }

  Work work() const {
    return {shape_of(p_),
            {needs_copy(memory_[kA]), needs_copy(memory_[kB]), needs_copy(memory_[kC])},
            {p_.a.batch_step != 0, p_.b.batch_step != 0, true},
            is_gram()};
  }

  Transfer transfer(Operand operand, const Tile& tile, std::byte* packed) const override {
    const Problem piece = part(p_, tile);
    const View<const T> view =
        PerOperand<View<const T>>{piece.a, piece.b, piece.c.as_const()}[operand];
    const HostBlock block = host_block(view, distinct_items(view, piece.batch));
    const bool pinned = memory_[operand] == Memory::kPinned;
    const bool direct = pinned && !(operand == kC && guards_output_) && block.suits_the_bus();
    return {block, packed, pinned, direct, stores(), &merge_};
  }

  void compute(gpu::Queue& queue, const Tile& tile, const PerOperand<std::byte*>& packed) override {
    Problem piece = part(p_, tile);
    move_to(packed[kA], piece.a);
    move_to(packed[kB], piece.b);
    move_to(packed[kC], piece.c);
    if (packed[kA] != nullptr && packed[kB] == nullptr && is_gram()) {  // one copy serves for both
      piece.b = piece.a.transposed();
      piece.b.conjugated = p_.b.conjugated;
    }
    const Residence on_gpu{Memory::kDevice, Memory::kDevice, Memory::kDevice};
    const Route route = choose_route(shape_of(piece), on_gpu, options_, {1, queue.card()});
    const bool first = !std::exchange(started_, true);
    const gpu::Outcome outcome = gpu::run(queue, route.kernel, piece, result_.outcome.receipt);
    if (first) result_ = {route, outcome};
    result_.outcome.receipt = outcome.receipt;
  }

  // Once all of C is in place: the crew knows nothing of a Hermitian diagonal.
  void finish_output() const {
    if (!merge_ || !p_.c.region.real_diagonal) return;
    for (int64_t i = 0; i < p_.m(); ++i) p_.c(i, i) = T(real_part(p_.c(i, i)));
  }

  bool started() const { return started_; }
  const Result& result() const { return result_; }

 private:
  static constexpr bool kIsProduct = std::is_same_v<Problem, Product<T>>;

  static void add_to_multiple(T* entries, T beta, const T* fresh, int64_t count) {
    host::run_vectorised([=] {
      for (int64_t i = 0; i < count; ++i) entries[i] = fresh[i] + times(beta, entries[i]);
    });
  }

  template <class Element>
  static void move_to(std::byte* packed, View<Element>& view) {
    if (packed != nullptr) view = packed_twin(view, reinterpret_cast<Element*>(packed));
  }

  Stores stores() const {
    constexpr int64_t kLargestCachedBytes = int64_t{256} << 20;
    const int64_t elements = dense_elements(p_.a, p_.batch) + dense_elements(p_.b, p_.batch);
    return elements > kLargestCachedBytes / int64_t{sizeof(T)} ? Stores::kThroughTheCache
                                                               : Stores::kPastTheCache;
  }

  // Whether B is A's transpose, as in syrk.
  bool is_gram() const { return kIsProduct && have_same_elements(p_.a, p_.b.transposed()); }

  Problem p_;  // the GPU's part
  const Options& options_;
  PerOperand<Memory> memory_;
  bool guards_output_;
  Merge merge_;
  bool started_ = false;
  Result result_{};
};

}  // namespace gm::staging
