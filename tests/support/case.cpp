#include "support/case.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/peers.h"
#include "support/array.h"
#include "support/library.h"

namespace gm::test {
namespace {

// Where the elements of op(X) lie. This is worked out apart from the library's own views.
struct Layout {
  int64_t rows, cols, row_step, col_step;
  int64_t ld;  // or the increment
  int64_t first = 0, stride = 0, size = 0;

  int64_t index(int64_t i, int64_t j, int64_t item) const {
    return first + i * row_step + j * col_step + item * stride;
  }
};

Layout matrix_layout(const Case& call, const Storage& storage, gm_transpose transpose, int64_t rows,
                     int64_t cols) {
  const bool by_rows = (call.layout == GM_ROW_MAJOR) == (transpose == GM_NO_TRANS);
  const int64_t ld = std::max<int64_t>(1, by_rows ? cols : rows) + storage.padding;
  Layout layout{rows, cols, by_rows ? ld : 1, by_rows ? 1 : ld, ld};
  layout.stride = storage.shared ? 0 : ld * (by_rows ? rows : cols) + storage.gap;
  if (rows * cols * call.batch > 0)
    layout.size = layout.index(rows - 1, cols - 1, call.batch - 1) + 1;
  return layout;
}

Layout vector_layout(int64_t length, int64_t increment) {
  const int64_t reach = std::max<int64_t>(0, length - 1) * std::abs(increment);
  return {
      length, 1, increment, 0, increment, increment < 0 ? reach : 0, 0, length > 0 ? reach + 1 : 0};
}

struct Layouts {
  Layout a, b, c;
};

Layouts layouts_of(const Case& call) {
  const auto a = [&](int64_t cols) {
    return matrix_layout(call, call.a, call.transa, call.m, cols);
  };
  const auto b = [&](int64_t rows) {
    return matrix_layout(call, call.b, call.transb, rows, call.n);
  };
  const Layout c = matrix_layout(call, call.c, GM_NO_TRANS, call.m, call.n);
  switch (call.routine) {
    case Routine::kGemv:
      return {a(call.k), vector_layout(call.k, call.b.increment),
              vector_layout(call.m, call.c.increment)};
    case Routine::kHad: return {a(call.n), b(call.m), c};
    case Routine::kGedot: return {a(call.n), b(call.m), vector_layout(1, 1)};
    default: return {a(call.k), b(call.k), c};
  }
}

// gemv's m and n are those of A as it is stored.
std::pair<int64_t, int64_t> gemv_sizes(const Case& call) {
  return call.transa == GM_NO_TRANS ? std::pair(call.m, call.k) : std::pair(call.k, call.m);
}

template <class T>
gm_status invoke(const Case& call, const Layouts& at, const T* a, const T* b, T* c) {
  const auto alpha = static_cast<T>(call.alpha);
  const auto beta = static_cast<T>(call.beta);
  switch (call.routine) {
    case Routine::kGemm:
      return gemm<T>(call.layout, call.transa, call.transb, call.m, call.n, call.k, alpha, a,
                     at.a.ld, b, at.b.ld, beta, c, at.c.ld);
    case Routine::kBatch:
      return gemm_batch<T>(call.layout, call.transa, call.transb, call.m, call.n, call.k, alpha, a,
                           at.a.ld, at.a.stride, b, at.b.ld, at.b.stride, beta, c, at.c.ld,
                           at.c.stride, call.batch);
    case Routine::kGemv:
      return gemv<T>(call.layout, call.transa, gemv_sizes(call).first, gemv_sizes(call).second,
                     alpha, a, at.a.ld, b, at.b.ld, beta, c, at.c.ld);
    case Routine::kHad:
      return had<T>(call.layout, call.transa, call.transb, call.m, call.n, alpha, a, at.a.ld, b,
                    at.b.ld, beta, c, at.c.ld);
    case Routine::kGedot: break;
  }
  return gedot<T>(call.layout, call.m, call.n, a, at.a.ld, b, at.b.ld, c);
}

// Drawing each number afresh would take longer than all else, so they are picked from a table.
class Normals {
 public:
  explicit Normals(uint64_t seed) : state_(seed) {}
  double next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return table_[state_ >> (64 - kBits)];
  }

 private:
  static constexpr int kBits = 15;
  static const double* table() {
    static const std::vector<double> numbers = [] {
      std::mt19937_64 engine(kBits);
      std::normal_distribution<double> normal;
      std::vector<double> drawn(1 << kBits);
      for (double& number : drawn) number = normal(engine);
      return drawn;
    }();
    return numbers.data();
  }
  const double* table_ = table();
  uint64_t state_;
};

// Calls `visit(i, j, item)` in the order of memory.
template <class Visit>
void for_each_element(const Layout& at, int64_t batch, Visit visit) {
  const bool by_rows = at.col_step == 1;
  for (int64_t item = 0; item < batch; ++item) {
    for (int64_t outer = 0; outer < (by_rows ? at.rows : at.cols); ++outer) {
      for (int64_t inner = 0; inner < (by_rows ? at.cols : at.rows); ++inner) {
        visit(by_rows ? outer : inner, by_rows ? inner : outer, item);
      }
    }
  }
}

template <class T>
std::vector<T> random_array(const Layout& at, int64_t batch, bool is_read, Normals& normals) {
  std::vector<T> array(at.size, kPoison<T>);
  for_each_element(at, is_read ? batch : 0, [&](int64_t i, int64_t j, int64_t item) {
    array[at.index(i, j, item)] = static_cast<T>(normals.next());
  });
  return array;
}

// op(A) op(B), op(A) .* op(B) or its sum for each item, dense and column-major.
std::vector<double> solve(const Case& call, const Layouts& at, const std::vector<double>& a,
                          const std::vector<double>& b) {
  std::vector<double> c(at.c.rows * at.c.cols * call.batch);
  if (c.empty() || a.empty()) return c;
  const auto dense = [](auto& array, const Layout& layout) {
    using Element = std::remove_reference_t<decltype(array[0])>;
    return View<Element>{
        array.data(), layout.rows, layout.cols, 1, layout.rows, layout.rows * layout.cols};
  };
  const Operands<double> p{1, dense(a, at.a), dense(b, at.b), 0, dense(c, at.c), call.batch};
  if (call.routine == Routine::kHad) {
    std::transform(a.begin(), a.end(), b.begin(), c.begin(), std::multiplies<>());
  } else if (call.routine == Routine::kGedot) {
    harness::OpenBlas<double>::run(Dot<double>{p});
  } else {
    harness::OpenBlas<double>::run(Product<double>{p});
  }
  return c;
}

template <class T>
std::vector<double> gather(const std::vector<T>& array, const Layout& at, int64_t batch) {
  std::vector<double> dense(at.rows * at.cols * batch);
  for_each_element(at, batch, [&](int64_t i, int64_t j, int64_t item) {
    dense[i + at.rows * (j + at.cols * item)] = array[at.index(i, j, item)];
  });
  return dense;
}

// The classical bound, in units of u (|alpha| |A| |B| + |beta| |C|). Errors of random sign do not
// grow with the number of terms as it does, so it is capped, or a sloppy kernel would pass.
double allowed_error(const Case& call) {
  int64_t terms = call.k;
  if (call.routine == Routine::kHad) terms = 1;
  if (call.routine == Routine::kGedot) terms = call.m * call.n;
  const double bound = std::min(static_cast<double>(terms) + 2, 32.0);
  return call.in_double ? 2 * bound : bound;  // in double the reference errs as much
}

template <class T>
void check_unchanged(const char* what, const std::vector<T>& now, const std::vector<T>& before) {
  if (now.empty() || same_bits(now.data(), before.data(), now.size())) return;
  size_t i = 0;
  while (same_bits(&now[i], &before[i])) ++i;
  FAIL(what, " changed: element ", i, " was ", before[i], " and is ", now[i]);
}

// The entries that are wrong, told so that a pattern can be seen from a log.
class Misses {
 public:
  void add(int64_t i, int64_t j, int64_t item, double got, double expected, double error) {
    if (count_++ < 3) {
      examples_ += precise_text("\n    (", i, ", ", j, ") of item ", item, " is ", got,
                                ", expected ", expected, ", E = ", std::setprecision(3), error);
    }
    const std::array<int64_t, 3> place{i, j, item};
    for (size_t axis = 0; axis < place.size(); ++axis) {
      least_[axis] = std::min(least_[axis], place[axis]);
      most_[axis] = std::max(most_[axis], place[axis]);
    }
  }
  void check_none(size_t entries, double allowed) const {
    if (count_ == 0) return;
    FAIL(count_, " of ", entries, " entries have E > ", allowed, ", in rows ", least_[0], "..",
         most_[0], ", columns ", least_[1], "..", most_[1], ", items ", least_[2], "..", most_[2],
         examples_);
  }

 private:
  int64_t count_ = 0;
  std::array<int64_t, 3> least_{INT64_MAX, INT64_MAX, INT64_MAX}, most_{};
  std::string examples_;
};

template <class T>
void check_in(const Case& call) {
  const Layouts at = layouts_of(call);
  const double alpha = static_cast<T>(call.alpha);
  const bool leaves_output = call.routine == Routine::kGemv && call.k == 0;
  const double beta = leaves_output ? 1 : static_cast<T>(call.beta);
  Normals normals(call.seed);
  const std::vector<T> a = random_array<T>(at.a, call.batch, alpha != 0, normals);
  const std::vector<T> b = random_array<T>(at.b, call.batch, alpha != 0, normals);
  const std::vector<T> c = random_array<T>(at.c, call.batch, beta != 0, normals);
  const Array<T> live_a(call.a.memory, a, call.a.offset);
  const Array<T> live_b(call.b.memory, b, call.b.offset);
  const Array<T> live_c(call.c.memory, c, call.c.offset);

  CHECK_SUCCESS(invoke<T>(call, at, live_a.data(), live_b.data(), live_c.data()));
  const Doing route("route ", gm_last_route());
  std::vector<T> got = live_c.read();
  check_unchanged("A", live_a.read(), a);
  check_unchanged("B", live_b.read(), b);

  std::vector<double> dense_a = gather(a, at.a, alpha != 0 ? call.batch : 0);
  std::vector<double> dense_b = gather(b, at.b, alpha != 0 ? call.batch : 0);
  const std::vector<double> products = solve(call, at, dense_a, dense_b);
  for (double& x : dense_a) x = std::abs(x);
  for (double& x : dense_b) x = std::abs(x);
  const std::vector<double> magnitudes = solve(call, at, dense_a, dense_b);

  constexpr double kUnit = std::numeric_limits<T>::epsilon() / 2;
  const double allowed = allowed_error(call);
  Misses misses;
  for_each_element(at.c, call.batch, [&](int64_t i, int64_t j, int64_t item) {
    const int64_t index = at.c.index(i, j, item);
    const int64_t dense = i + at.c.rows * (j + at.c.cols * item);
    const double kept = beta == 0 ? 0 : beta * c[index];
    const double expected = alpha * products[dense] + kept;
    const double scale = kUnit * (std::abs(alpha) * magnitudes[dense] + std::abs(kept));
    const double error = std::abs(got[index] - expected);
    if (!(error <= allowed * scale)) misses.add(i, j, item, got[index], expected, error / scale);
    got[index] = c[index];
  });
  misses.check_none(products.size(), allowed);
  check_unchanged("the padding of C", got, c);
}

}  // namespace

std::string describe(const Case& call) {
  constexpr std::array kNames{"gemm", "gemm_batch_strided", "gemv", "had", "gedot"};
  const Layouts at = layouts_of(call);
  const bool is_gemv = call.routine == Routine::kGemv;
  const auto letter = [](gm_transpose transpose) { return "NTC"[transpose - GM_NO_TRANS]; };
  const auto array = [&](const char* name, const Storage& storage, const Layout& layout,
                         bool is_vector) {
    return text(" ", name, "=(", name_of(storage.memory), "+", storage.offset,
                is_vector ? " inc " : " ld ", layout.ld,
                call.routine == Routine::kBatch ? text(" stride ", layout.stride) : "", ")");
  };
  const std::string sizes =
      is_gemv ? text(" m=", gemv_sizes(call).first, " n=", gemv_sizes(call).second)
              : text(letter(call.transb), " m=", call.m, " n=", call.n, " k=", call.k,
                     " batch=", call.batch);
  return text(call.in_double ? "gm_d" : "gm_s", kNames[static_cast<int>(call.routine)],
              call.layout == GM_ROW_MAJOR ? " row-major " : " column-major ", letter(call.transa),
              sizes, " alpha=", call.alpha, " beta=", call.beta, array("a", call.a, at.a, false),
              array("b", call.b, at.b, is_gemv), array("c", call.c, at.c, is_gemv),
              " seed=", call.seed);
}

void check_against_openblas(const Case& call) {
  const Doing doing(describe(call));
  call.in_double ? check_in<double>(call) : check_in<float>(call);
}

}  // namespace gm::test
