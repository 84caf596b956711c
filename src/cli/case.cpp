#include "cli/case.h"

#include <cstring>

#include "core/failure.h"
#include "core/kernel.h"

namespace gm::cli {
namespace {

Storage matrix(const Case& c, int64_t rows, int64_t cols, gm_transpose op) {
  const bool contiguous_rows = (c.layout == Layout::kRow) == (op == GM_NO_TRANS);
  const int64_t ld = (contiguous_rows ? cols : rows) + c.padding;
  const int64_t size = ld * (contiguous_rows ? rows : cols);
  return {rows, cols, contiguous_rows, ld, c.batch > 1 ? size : 0, size * c.batch};
}

Storage column(int64_t length, int64_t increment) {
  return {length, 1, true, increment, 0, length * std::abs(increment)};
}

Transposes allowed_transposes(const Case& c) {
  const auto allowed = [&c](gm_transpose op) {
    if (op == GM_NO_TRANS || c.is_dot()) return 0;
    if (!harness::is_complex(c.type) || c.routine == Routine::kSyrk) return 1;
    return c.routine == Routine::kHerk ? 2 : op - GM_NO_TRANS;
  };
  const int a = allowed(c.transa());
  int b = c.routine == Routine::kGemv ? 0 : allowed(c.transb());
  if (c.is_rank_update()) b = a == 0 ? allowed(GM_TRANS) : 0;
  return static_cast<Transposes>(3 * a + b);
}

}  // namespace

std::array<Storage, 3> Case::storage() const {
  const Storage c = matrix(*this, m, n, GM_NO_TRANS);
  if (routine == Routine::kGemv) {
    const Storage a = transa() == GM_NO_TRANS ? c : matrix(*this, n, m, transa());
    return {a, column(a.cols, incx), column(a.rows, incy)};
  }
  if (is_product()) return {matrix(*this, m, k, transa()), matrix(*this, k, n, transb()), c};
  return {matrix(*this, m, n, transa()), matrix(*this, m, n, transb()),
          is_dot() ? column(1, 1) : c};
}

int64_t Case::terms() const {
  if (routine == Routine::kHad) return 1;
  return is_dot() ? m * n : storage()[0].cols;
}

double Case::flops() const {
  const bool is_complex = harness::is_complex(type);
  const int multiply = is_complex ? 6 : 1;
  const int add = is_complex ? 2 : 1;
  return (multiply + (routine == Routine::kHad ? 0 : add)) * static_cast<double>(m * n * batch) *
         static_cast<double>(k) / (is_rank_update() ? 2 : 1);
}

double Case::bytes() const {
  const auto [a, b, c] = storage();
  const int64_t inputs = a.rows * a.cols + (is_rank_update() ? 0 : b.rows * b.cols);
  const int64_t outputs = is_rank_update() ? n * (n + 1) / 2 : c.rows * c.cols;
  const size_t element_bytes = harness::with_type(type, [](auto zero) { return sizeof zero; });
  return static_cast<double>((inputs + outputs * (beta == 0 ? 1 : 2)) * batch * element_bytes);
}

std::string Case::routine_name() const {
  const bool is_gedotu = routine == Routine::kGedot && harness::is_complex(type);
  return text(harness::letter_of(type), name_in(kRoutineNames, routine), is_gedotu ? "u" : "");
}

std::string Case::shape_name() const {
  if (is_rank_update()) return text(n, "x", k);
  return text(m, "x", n, routine == Routine::kGemm ? text("x", k) : "");
}

std::string Case::transposes_name() const {
  const auto letter = [](gm_transpose op) { return "NTC"[op - GM_NO_TRANS]; };
  if (is_dot()) return "";
  if (is_rank_update()) return text(triangle == Triangle::kLower ? 'L' : 'U', letter(transa()));
  return routine == Routine::kGemv ? text(letter(transa()))
                                   : text(letter(transa()), letter(transb()));
}

std::string Case::description() const {
  const auto scalar = [](Complex<double> x) { return x.im == 0 ? text(x.re) : text(x); };
  std::string all =
      text(routine_name(), " ", shape_name(), " ", name_in(kLayoutNames, layout), " ");
  if (!is_dot()) all += transposes_name() + " ";
  if (batch > 1) all += text("batch=", batch, " ");
  if (padding > 0) all += text("pad=", padding, " ");
  if (incx != 1 || incy != 1) all += text("incx=", incx, " incy=", incy, " ");
  if (alpha != 1) all += text("alpha=", scalar(alpha), " ");
  if (beta != 0) all += text("beta=", scalar(beta), " ");
  if (!kernel.empty()) all += text("kernel=", kernel, " ");
  return all + harness::family_name(family);
}

Case without_unused_arguments(Case c) {
  if (!harness::is_complex(c.type) || c.routine == Routine::kHerk) c.alpha.im = c.beta.im = 0;
  if (!harness::is_complex(c.type)) {
    if (c.is_dot()) c.routine = Routine::kGedot;
    if (c.is_rank_update()) c.routine = Routine::kSyrk;
  }
  c.transposes = allowed_transposes(c);
  if (c.routine != Routine::kGemm) c.batch = 1;
  if (c.routine != Routine::kGemv) c.incx = c.incy = 1;
  if (c.is_rank_update()) {
    c.m = c.n;
  } else if (c.routine != Routine::kGemm) {
    c.k = 1;
  }
  if (c.is_dot()) {
    c.alpha = 1;
    c.beta = 0;
  }
  return c;
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names{"auto"};
  for (const char* route : kRouteNames) names.emplace_back(std::strchr(route, ' ') + 1);
  return names;
}

}  // namespace gm::cli
