// Copies between an operand and a twin of it that has no padding.
#pragma once
#include <cstdlib>

#include "gpu/gpu.h"

namespace gm::staging {

// A batch with a step of 0 is one matrix.
template <class T>
int64_t distinct_items(const View<T>& view, int64_t batch) {
  return view.batch_step == 0 ? 1 : batch;
}

template <class T>
int64_t dense_elements(const View<T>& view, int64_t batch) {
  return view.size() * distinct_items(view, batch);
}

// The twin of `view` in `storage`, with the same layout. A vector's runs forwards.
template <class T, class U>
View<T> packed_twin(const View<U>& view, T* storage) {
  const View<U> stored = view.stored();
  const View<T> twin{storage,       stored.rows,
                     stored.cols,   1,
                     stored.rows,   view.batch_step == 0 ? 0 : view.size(),
                     stored.region, view.conjugated};
  return view.column_major() ? twin : twin.transposed();
}

// The twin whose elements are in the same order in memory, so that the GPU can copy whole runs.
template <class T, class U>
View<T> dense_twin(const View<U>& view, T* storage) {
  const View<T> twin = packed_twin(view, storage);
  if (view.ld() > 0) return twin;
  return {storage + view.size() - 1, twin.rows,       twin.cols,   view.rows > 1 ? -1 : 1,
          view.cols > 1 ? -1 : 1,    twin.batch_step, twin.region, twin.conjugated};
}

// Queues a copy between a view and its twin, either way.
template <class T>
void copy(const gpu::Queue& queue, const View<T>& to, const View<const T>& from, int64_t batch) {
  if (!from.region.is_whole()) {
    for (int64_t j = 0; j < from.cols; ++j) {
      const auto [first, end] = from.region.rows_in(j, from.rows);
      const size_t bytes = (end - first) * sizeof(T);
      queue.copy(&to(first, j), bytes, &from(first, j), bytes, bytes, 1);
    }
    return;
  }
  // The one that is not the dense twin says how the elements form runs.
  const bool by_columns = to.column_major() && from.column_major();
  const View<T> target = by_columns ? to : to.transposed();
  const View<const T> source = by_columns ? from : from.transposed();
  const int64_t items = distinct_items(from, batch);
  const int64_t length = source.rows;
  const auto copy_runs = [&](int64_t first, int64_t to_step, int64_t from_step, int64_t elements,
                             int64_t count) {
    queue.copy(target.item(first).lowest(), std::abs(to_step) * sizeof(T),
               source.item(first).lowest(), std::abs(from_step) * sizeof(T), elements * sizeof(T),
               count);
  };
  const bool no_padding =
      source.cols == 1 || (source.col_step == length && target.col_step == length);
  if (no_padding && std::min(source.batch_step, target.batch_step) >= source.size()) {
    copy_runs(0, target.batch_step, source.batch_step, source.size(), items);
    return;
  }
  for (int64_t item = 0; item < items; ++item) {
    copy_runs(item, target.col_step, source.col_step, length, source.cols);
  }
}

}  // namespace gm::staging
