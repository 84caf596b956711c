#include "harness/data.h"

#include "harness/for_each.h"
#include "harness/tasks.h"

namespace gm::harness {

template <class T>
void fill(Memory memory, Family family, Operand operand, uint64_t seed, const View<T>& matrix,
          int64_t batch) {
  const int64_t items = matrix.batch_step == 0 ? std::min(batch, int64_t{1}) : batch;
  const View<T> lines = operand == Operand::kA ? matrix : matrix.transposed();
  for_each(memory, items * matrix.size(), FillTask<T>{family, operand, seed, lines});
}

#define GM_INSTANTIATE(T) \
  template void fill(Memory, Family, Operand, uint64_t, const View<T>&, int64_t);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::harness
