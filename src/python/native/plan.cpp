#include "python/native/plan.h"

#include <cstdlib>

namespace gm::python {
namespace {

using Layouts = ForEachOperand<const Layout*>;
using Axes = Few<Axis>;

// A copy costs at least as much as this many calls.
constexpr int64_t kCallsOfACopy = 4;
// And it costs another call for each of these.
constexpr int64_t kHostBytesOfACall = 2 << 10;
constexpr int64_t kGpuBytesOfACall = 4 << 20;

bool broadcast(const Sizes& a, const Sizes& b, Sizes& shape) {
  for (int axis = -std::max(a.size(), b.size()); axis < 0; ++axis) {
    const int64_t a_size = -axis <= a.size() ? a[axis] : 1;
    const int64_t b_size = -axis <= b.size() ? b[axis] : 1;
    if (a_size != b_size && a_size != 1 && b_size != 1) return false;
    shape.push(a_size == 1 ? b_size : a_size);
  }
  return true;
}

// The step along an axis, which is counted from the end. The operand may lack it.
int64_t step(const Layout& x, int axis) {
  const bool broadcasts = -axis > x.shape.size() || x.shape[axis] == 1;
  return broadcasts ? 0 : x.strides[axis] >> __builtin_ctz(x.element_bytes);
}

bool has_whole_steps(const Layout& x) {
  for (int axis = 0; axis < x.shape.size(); ++axis) {
    if (x.shape[axis] > 1 && (x.strides[axis] & (x.element_bytes - 1)) != 0) return x.is_empty();
  }
  return true;
}

// The axes of C that are longer than 1, once each operand's last `skipped` are set aside.
Axes outer_axes(const Layouts& x, const ForEachOperand<int>& skipped) {
  Axes axes;
  for (int axis = skipped[kC] - x[kC]->shape.size(); axis < 0; ++axis) {
    Axis next{x[kC]->shape[axis - skipped[kC]], {}};
    for (const Operand i : kOperands) next.steps[i] = step(*x[i], axis - skipped[i]);
    if (next.size > 1) axes.push(next);
  }
  return axes;
}

bool continues(const Axis& outer, const Axis& inner, Operand x) {
  return outer.steps[x] == inner.steps[x] * inner.size;
}

std::optional<Axis> joined(const Axis& outer, const Axis& inner) {
  for (const Operand x : kOperands) {
    if (!continues(outer, inner, x)) return std::nullopt;
  }
  return Axis{outer.size * inner.size, inner.steps};
}

// As few axes as cover the same elements, in the order of C's memory.
Axes merged(Axes axes) {
  std::sort(axes.begin(), axes.end(),
            [](const Axis& x, const Axis& y) { return x.steps[kC] > y.steps[kC]; });
  Axes fewer;
  for (const Axis& axis : axes) {
    const std::optional<Axis> longer = fewer.empty() ? std::nullopt : joined(fewer[-1], axis);
    if (longer) fewer.pop();
    fewer.push(longer.value_or(axis));
  }
  return fewer;
}

// Whether an operand would let all the axes merge, in this order.
bool is_one_run(const Axes& axes, Operand x) {
  for (int i = 1; i < axes.size(); ++i) {
    if (!continues(axes[i - 1], axes[i], x)) return false;
  }
  return true;
}

bool loops_beat_copies(const Axes& loops, double bytes_each, bool on_gpu) {
  double calls = 1;
  for (const Axis& loop : loops) calls *= static_cast<double>(loop.size);
  return calls <= kCallsOfACopy || bytes_each >= (on_gpu ? kGpuBytesOfACall : kHostBytesOfACall);
}

// The lds with which an operand is a matrix in each layout. A vector may be one in both.
struct Matrix {
  std::optional<int64_t> by_rows, by_cols;

  explicit operator bool() const { return by_rows || by_cols; }
};
using Matrices = ForEachOperand<Matrix>;

// If it `may_repeat`, its ld may be 0.
Matrix as_matrix(Operand x, const Axis& rows, const Axis& cols, bool may_repeat = false) {
  const auto ld_with = [&](const Axis& outer, const Axis& inner) -> std::optional<int64_t> {
    if (outer.size == 0 || inner.size == 0) return std::max<int64_t>(inner.size, 1);
    if (inner.size > 1 && inner.steps[x] != 1) return std::nullopt;
    const int64_t ld = outer.size > 1 ? outer.steps[x] : inner.size;
    return ld >= inner.size || (may_repeat && ld == 0) ? std::optional(ld) : std::nullopt;
  };
  return {ld_with(rows, cols), ld_with(cols, rows)};
}

bool all_fit(const Matrices& matrices) { return matrices[kA] && matrices[kB] && matrices[kC]; }

// The call takes C's layout, in which an input of the other layout is a transposed one. BLAS
// conjugates only what it transposes.
void set_matrices(Plan& plan, const Layouts& x, const Matrices& matrices) {
  const auto is_conjugated_without = [&](Operand i, const std::optional<int64_t>& transposed) {
    return x[i]->conjugated && (i == kC || !transposed);
  };
  const bool columns_save_a_copy = is_conjugated_without(kA, matrices[kA].by_cols) ||
                                   is_conjugated_without(kB, matrices[kB].by_cols);
  const bool row_major = matrices[kC].by_rows && !(columns_save_a_copy && matrices[kC].by_cols);
  plan.layout = row_major ? GM_ROW_MAJOR : GM_COL_MAJOR;
  for (const Operand i : kOperands) {
    const std::optional<int64_t>& same = row_major ? matrices[i].by_rows : matrices[i].by_cols;
    const std::optional<int64_t>& other = row_major ? matrices[i].by_cols : matrices[i].by_rows;
    if (is_conjugated_without(i, other)) {
      plan.copies[i] = Copy::kOwnShape;
    } else {
      plan.transposes[i] = x[i]->conjugated ? GM_CONJ_TRANS : same ? GM_NO_TRANS : GM_TRANS;
      plan.ld[i] = plan.transposes[i] == GM_NO_TRANS ? *same : *other;
    }
  }
}

void plan_product(Plan& plan, const Layouts& x, bool on_gpu) {
  const Layout &a = *x[kA], &b = *x[kB], &c = *x[kC];
  // A vector has no m or no n, and nor then has C.
  const int has_m = a.shape.size() > 1 ? 1 : 0;
  const int has_n = b.shape.size() > 1 ? 1 : 0;
  Axis m = has_m ? Axis{a.shape[-2], {step(a, -2), 0, step(c, -1 - has_n)}} : kUnitAxis;
  const Axis n = has_n ? Axis{b.shape[-1], {0, step(b, -1), step(c, -1)}} : kUnitAxis;
  const Axis k{a.shape[-1], {step(a, -1), step(b, -1 - has_n), 0}};
  Axes axes = outer_axes(x, {2, 2, has_m + has_n});
  for (Axis& axis : axes) {
    if (k.size == 0) axis.steps[kA] = axis.steps[kB] = 0;
  }
  Axes stack = merged(axes);
  const auto matrices_with = [&](const Axis& rows) {
    return Matrices{as_matrix(kA, rows, k), as_matrix(kB, k, n), as_matrix(kC, rows, n)};
  };

  // A stack times one matrix is often a single tall product, which is faster than a batch.
  if (!stack.empty() && stack[-1].steps[kB] == 0) {
    const std::optional<Axis> tall = m.size == 1 ? stack[-1] : joined(stack[-1], m);
    if (tall && all_fit(matrices_with(*tall))) {
      m = *tall;
      stack.pop();
    }
  }

  const Matrices matrices = matrices_with(m);
  for (const Operand i : kOperands) {
    const auto unfit = [i](const Axis& axis) { return axis.steps[i] < (i == kC ? 1 : 0); };
    if (!matrices[i] || std::any_of(stack.begin(), stack.end(), unfit)) {
      plan.copies[i] = Copy::kOwnShape;
    }
  }
  if (plan.needs_copies()) return;
  set_matrices(plan, x, matrices);
  plan.m = m.size, plan.n = n.size, plan.k = k.size;
  plan.is_dense_dot = m.size == 1 && n.size == 1 && k.size > 1 && k.steps[kA] == 1 &&
                      k.steps[kB] == 1 && !a.conjugated && !b.conjugated;
  if (stack.empty()) return;

  std::sort(stack.begin(), stack.end(),
            [](const Axis& p, const Axis& q) { return p.size < q.size; });
  plan.batch = stack.pop();
  plan.loops = stack;
  const double elements = static_cast<double>(m.size + n.size) * static_cast<double>(k.size) +
                          static_cast<double>(m.size * n.size);
  if (loops_beat_copies(stack, elements * plan.batch.size * c.element_bytes, on_gpu)) return;
  for (const Operand i : kOperands) {
    if (!is_one_run(axes, i)) plan.copies[i] = Copy::kBroadcast;
  }
}

void plan_elementwise(Plan& plan, const Layouts& x, bool on_gpu) {
  Axes axes = outer_axes(x, {0, 0, 0});
  plan.loops = merged(axes);
  const Axis n = plan.loops.empty() ? kUnitAxis : plan.loops.pop();
  const Axis m = plan.loops.empty() ? kUnitAxis : plan.loops.pop();
  const Matrices matrices{as_matrix(kA, m, n, true), as_matrix(kB, m, n, true),
                          as_matrix(kC, m, n)};
  const double bytes = static_cast<double>(m.size * n.size) * x[kC]->element_bytes;
  if (all_fit(matrices) && loops_beat_copies(plan.loops, bytes, on_gpu)) {
    set_matrices(plan, x, matrices);
    plan.m = m.size, plan.n = n.size;
    return;
  }
  plan.copies_in_fortran_order = x[kC]->in_fortran_order();
  if (plan.copies_in_fortran_order) std::reverse(axes.begin(), axes.end());
  for (const Operand i : kOperands) {
    const bool blocks_merging = !plan.loops.empty() && !is_one_run(axes, i);
    const bool is_vector = plan.loops.empty() && i != kC && (m.steps[i] == 0) != (n.steps[i] == 0);
    if (!matrices[i] || blocks_merging)
      plan.copies[i] = is_vector ? Copy::kOwnShape : Copy::kBroadcast;
  }
}

}  // namespace

bool Layout::in_fortran_order() const {
  int64_t first = 0;
  int64_t last = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1 || strides[axis] == 0) continue;
    last = std::abs(strides[axis]);
    if (first == 0) first = last;
  }
  return first < last;
}

const char* find_result_shape(Operation operation, const Sizes& a, const Sizes& b, Sizes& shape) {
  if (operation == Operation::kElementwise) {
    return broadcast(a, b, shape) ? nullptr : "they do not broadcast";
  }
  if (a.empty() || b.empty()) return "a matrix product needs at least one dimension in each";
  if (a[-1] != b[b.size() > 1 ? -2 : -1]) return "a's columns do not match b's rows";
  if (!broadcast(a.without_last(2), b.without_last(2), shape)) {
    return "their stacks do not broadcast";
  }
  if (a.size() > 1) shape.push(a[-2]);
  if (b.size() > 1) shape.push(b[-1]);
  return nullptr;
}

Sizes broadcast_shape(Operation operation, const Layouts& operands, Operand x) {
  if (operation == Operation::kElementwise || x == kC) return operands[kC]->shape;
  Sizes shape;
  broadcast(operands[kA]->shape.without_last(2), operands[kB]->shape.without_last(2), shape);
  shape.push(operands[x]->shape[-2]);  // a vector has no stack, so it is never asked for
  shape.push(operands[x]->shape[-1]);
  return shape;
}

Plan plan_for(Operation operation, const Layouts& operands, bool on_gpu) {
  Plan plan;
  for (const Operand x : kOperands) {
    if (!has_whole_steps(*operands[x])) plan.copies[x] = Copy::kOwnShape;
  }
  if (plan.needs_copies()) return plan;
  (operation == Operation::kProduct ? plan_product : plan_elementwise)(plan, operands, on_gpu);
  return plan;
}

}  // namespace gm::python
