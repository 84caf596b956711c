#include "cli/case.h"

#include <cstring>

#include "core/failure.h"
#include "core/kernel.h"

namespace gm::cli {
namespace {

Storage matrix(const Case& c, int64_t rows, int64_t cols, bool transposed) {
  const bool contiguous_rows = (c.layout == Layout::kRow) != transposed;
  const int64_t ld = (contiguous_rows ? cols : rows) + c.padding;
  const int64_t size = ld * (contiguous_rows ? rows : cols);
  return {rows, cols, contiguous_rows, ld, c.batch > 1 ? size : 0, size * c.batch};
}

Storage column(int64_t length, int64_t increment) {
  return {length, 1, true, increment, 0, length * std::abs(increment)};
}

}  // namespace

std::array<Storage, 3> Case::storage() const {
  switch (routine) {
    case Routine::kGemm:
      return {matrix(*this, m, k, a_transposed()), matrix(*this, k, n, b_transposed()),
              matrix(*this, m, n, false)};
    case Routine::kGemv: {
      const Storage a = a_transposed() ? matrix(*this, n, m, true) : matrix(*this, m, n, false);
      return {a, column(a.cols, incx), column(a.rows, incy)};
    }
    case Routine::kHad:
    case Routine::kGedot: break;
  }
  return {matrix(*this, m, n, a_transposed()), matrix(*this, m, n, b_transposed()),
          routine == Routine::kHad ? matrix(*this, m, n, false) : column(1, 1)};
}

int64_t Case::terms() const {
  if (routine == Routine::kHad) return 1;
  return routine == Routine::kGedot ? m * n : storage()[0].cols;
}

double Case::flops() const {
  return (routine == Routine::kHad ? 1 : 2) * static_cast<double>(m * n * batch) *
         static_cast<double>(k);
}

double Case::bytes() const {
  const auto [a, b, c] = storage();
  const int64_t elements =
      a.rows * a.cols + b.rows * b.cols + c.rows * c.cols * (beta == 0 ? 1 : 2);
  return static_cast<double>(elements * batch * element_bytes());
}

std::string Case::routine_name() const {
  return text(type == Type::kFloat ? "s" : "d", name_in(kRoutineNames, routine));
}

std::string Case::shape_name() const {
  return text(m, "x", n, routine == Routine::kGemm ? text("x", k) : "");
}

std::string Case::transposes_name() const {
  if (routine == Routine::kGedot) return "";
  const char* b = b_transposed() ? "T" : "N";
  return text(a_transposed() ? "T" : "N", routine == Routine::kGemv ? "" : b);
}

std::string Case::description() const {
  std::string all =
      text(routine_name(), " ", shape_name(), " ", name_in(kLayoutNames, layout), " ");
  if (routine != Routine::kGedot) all += transposes_name() + " ";
  if (batch > 1) all += text("batch=", batch, " ");
  if (padding > 0) all += text("pad=", padding, " ");
  if (incx != 1 || incy != 1) all += text("incx=", incx, " incy=", incy, " ");
  if (alpha != 1) all += text("alpha=", alpha, " ");
  if (beta != 0) all += text("beta=", beta, " ");
  if (!kernel.empty()) all += text("kernel=", kernel, " ");
  return all + harness::family_name(family);
}

Case without_unused_arguments(Case c) {
  if (c.routine != Routine::kGemm) c.k = c.batch = 1;
  if (c.routine == Routine::kGemv) {
    c.transposes = c.a_transposed() ? Transposes::kTN : Transposes::kNN;
  } else {
    c.incx = c.incy = 1;
  }
  if (c.routine == Routine::kGedot) {
    c.transposes = Transposes::kNN;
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
