#include "support/case.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "harness/peers.h"
#include "harness/tasks.h"
#include "support/array.h"
#include "support/library.h"

namespace gm::test {
namespace {

using harness::is_complex;
using harness::size_of;

// The case with the arguments that its routine really gets. A rank update's B is its A.
Case as_called(Case call) {
  const bool is_hermitian = call.routine == Routine::kHerk;
  if (!is_complex(call.type) || is_hermitian) call.alpha.im = call.beta.im = 0;
  if (is_rank_update(call.routine)) {
    const gm_transpose allowed = is_hermitian ? kC : kT;
    if (call.transa != kN && is_complex(call.type)) call.transa = allowed;
    call.transb = call.transa == kN ? allowed : kN;
    call.b_is_a = true;
  }
  if (call.b_is_a) call.b = call.a;
  return call;
}

bool has_entry(const Case& call, int64_t i, int64_t j) {
  return !is_rank_update(call.routine) || (call.uplo == GM_LOWER ? i >= j : i <= j);
}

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
  const bool repeats = call.routine == Routine::kHad && storage.shared;
  const int64_t ld = repeats ? 0 : std::max<int64_t>(1, by_rows ? cols : rows) + storage.padding;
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
    case Routine::kGedot:
    case Routine::kGedotc: return {a(call.n), b(call.m), vector_layout(1, 1)};
    default: return {a(call.k), b(call.k), c};
  }
}

// gemv's m and n are those of A as it is stored.
std::pair<int64_t, int64_t> gemv_sizes(const Case& call) {
  return call.transa == GM_NO_TRANS ? std::pair(call.m, call.k) : std::pair(call.k, call.m);
}

template <class T>
gm_status invoke(const Case& call, const Layouts& at, const T* a, const T* b, T* c) {
  const T alpha = harness::rounded_to<T>(call.alpha);
  const T beta = harness::rounded_to<T>(call.beta);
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
      return (call.a.shared || call.b.shared ? harness::had_broadcast<T>
                                             : had<T>)(call.layout, call.transa, call.transb,
                                                       call.m, call.n, alpha, a, at.a.ld, b,
                                                       at.b.ld, beta, c, at.c.ld);
    case Routine::kSyrk:
      return syrk<T>(call.layout, call.uplo, call.transa, call.n, call.k, alpha, a, at.a.ld, beta,
                     c, at.c.ld);
    case Routine::kHerk:
      return herk<T>(call.layout, call.uplo, call.transa, call.n, call.k, real_part(alpha), a,
                     at.a.ld, real_part(beta), c, at.c.ld);
    case Routine::kGedotc: return gedotc<T>(call.layout, call.m, call.n, a, at.a.ld, b, at.b.ld, c);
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
    array[at.index(i, j, item)] =
        harness::rounded_to<T>({normals.next(), kIsComplex<T> ? normals.next() : 0});
  });
  return array;
}

template <class T>
void plant_flaw(Flaw flaw, const Layout& at, std::vector<T>& a) {
  if (flaw == Flaw::kNone || a.empty()) return;
  if (flaw != Flaw::kOneTerm) {
    a[at.index(at.rows * 2 / 3, at.cols / 3, 0)] = T(flaw == Flaw::kNan ? NAN : INFINITY);
    return;
  }
  for (const int64_t i : {at.rows / 7, at.rows - 1}) {
    for (int64_t l = 0; l < at.cols; ++l) a[at.index(i, l, 0)] = T(l == 0 ? 1 : 0);
  }
}

// Poisons the other triangle, and the imaginary parts of a Hermitian diagonal.
template <class T>
void poison_what_is_ignored(const Case& call, const Layout& at, std::vector<T>& c) {
  for_each_element(at, 1, [&](int64_t i, int64_t j, int64_t item) {
    T& entry = c[at.index(i, j, item)];
    if (!has_entry(call, i, j)) entry = kPoison<T>;
    if constexpr (kIsComplex<T>) {
      if (call.routine == Routine::kHerk && i == j) entry.im = kPoison<Real<T>>;
    }
  });
}

// op(A) op(B), op(A) .* op(B) or its sum for each item, dense and column-major.
template <class W>
std::vector<W> solve(const Case& call, const Layouts& at, const std::vector<W>& a,
                     const std::vector<W>& b) {
  std::vector<W> c(at.c.rows * at.c.cols * call.batch);
  if (c.empty() || a.empty()) return c;
  const auto dense = [](auto& array, const Layout& layout) {
    using Element = std::remove_reference_t<decltype(array[0])>;
    return View<Element>{
        array.data(), layout.rows, layout.cols, 1, layout.rows, layout.rows * layout.cols};
  };
  const Operands<W> p{1, dense(a, at.a), dense(b, at.b), 0, dense(c, at.c), call.batch};
  if (call.routine == Routine::kHad) {
    std::transform(a.begin(), a.end(), b.begin(), c.begin(), std::multiplies<>());
  } else if (is_dot(call.routine)) {
    harness::OpenBlas<W>::run(Dot<W>{p});
  } else {
    harness::OpenBlas<W>::run(Product<W>{p});
  }
  return c;
}

template <class T>
std::vector<Wide<T>> gather(const std::vector<T>& array, const Layout& at, int64_t batch,
                            bool conjugate) {
  std::vector<Wide<T>> dense(at.rows * at.cols * batch);
  for_each_element(at, batch, [&](int64_t i, int64_t j, int64_t item) {
    const T x = array[at.index(i, j, item)];
    dense[i + at.rows * (j + at.cols * item)] = harness::rounded_to<Wide<T>>(
        {real_part(x), conjugate ? -imaginary_part(x) : imaginary_part(x)});
  });
  return dense;
}

template <class W>
std::vector<double> sizes_of(const std::vector<W>& values) {
  std::vector<double> sizes(values.size());
  std::transform(values.begin(), values.end(), sizes.begin(), size_of<W>);
  return sizes;
}

// The classical bound, in units of u (|alpha| |A| |B| + |beta| |C|). Errors of random sign do not
// grow with the number of terms as it does, so it is capped, or a sloppy kernel would pass. In a
// sum of squares nothing cancels, and they grow as its root.
double allowed_error(const Case& call, bool sums_squares) {
  int64_t terms = call.k;
  if (call.routine == Routine::kHad) terms = 1;
  if (is_dot(call.routine)) terms = call.m * call.n;
  const double cap = 32 + (sums_squares ? std::sqrt(terms) : 0);
  const double bound =
      std::min(static_cast<double>(harness::classical_bound(call.type, terms)), cap);
  return harness::is_double(call.type) ? 2 * bound : bound;  // in double the reference errs as much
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
  template <class W>
  void add(int64_t i, int64_t j, int64_t item, W got, W expected, double error) {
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
void check_output(const Case& call, const Layouts& at, const std::vector<T>& a,
                  const std::vector<T>& b, const std::vector<T>& c, std::vector<T> got) {
  using W = Wide<T>;
  const W alpha(harness::rounded_to<T>(call.alpha));
  const W beta(harness::rounded_to<T>(call.beta));
  const int64_t items = alpha != W(0) ? call.batch : 0;
  const std::vector<W> dense_a =
      gather(a, at.a, items, call.transa == kC || call.routine == Routine::kGedotc);
  const std::vector<W> dense_b =
      gather(b, at.b, items, call.transb == kC && call.routine != Routine::kGemv);
  const std::vector<W> products = solve(call, at, dense_a, dense_b);
  const std::vector<double> magnitudes = solve(call, at, sizes_of(dense_a), sizes_of(dense_b));

  constexpr double kUnit = std::numeric_limits<Real<T>>::epsilon() / 2;
  const std::array allowed{allowed_error(call, false), allowed_error(call, call.b_is_a)};
  const double alpha_size = size_of(alpha);
  Misses misses;
  for_each_element(at.c, call.batch, [&](int64_t i, int64_t j, int64_t item) {
    if (!has_entry(call, i, j)) return;
    const int64_t index = at.c.index(i, j, item);
    const int64_t dense = i + at.c.rows * (j + at.c.cols * item);
    const bool is_real = call.routine == Routine::kHerk && i == j;
    const W kept = beta == W(0) ? W(0) : beta * (is_real ? W(real_part(c[index])) : W(c[index]));
    const W expected = alpha * products[dense] + kept;
    const W result(got[index]);
    const double scale = kUnit * (alpha_size * magnitudes[dense] + size_of(kept));
    const double error = size_of(result - expected);
    const bool has_non_finite_term = call.flaw != Flaw::kNone && !std::isfinite(scale);
    const bool agrees =
        has_non_finite_term ? !std::isfinite(size_of(result)) : error <= allowed[i == j] * scale;
    if (!agrees || (is_real && imaginary_part(result) != 0)) {
      misses.add(i, j, item, result, expected, error / scale);
    }
    got[index] = c[index];
  });
  misses.check_none(products.size(), allowed[0]);
  check_unchanged("the padding or other triangle of C", got, c);
}

template <class T>
void check_in(const Case& call) {
  const Layouts at = layouts_of(call);
  const bool reads_inputs = call.alpha != 0;
  const bool leaves_output = (call.routine == Routine::kGemv && call.k == 0) ||
                             (call.beta == 1 && (!reads_inputs || call.k == 0));
  Normals normals(call.seed);
  std::vector<T> a = random_array<T>(at.a, call.batch, reads_inputs, normals);
  plant_flaw(call.flaw, at.a, a);
  const std::vector<T> b =
      call.b_is_a ? a : random_array<T>(at.b, call.batch, reads_inputs, normals);
  std::vector<T> c = random_array<T>(at.c, call.batch, call.beta != 0 || leaves_output, normals);
  if (is_rank_update(call.routine)) poison_what_is_ignored(call, at.c, c);
  const Array<T> live_a(call.a.memory, a, call.a.offset);
  std::optional<Array<T>> live_b;
  if (!call.b_is_a) live_b.emplace(call.b.memory, b, call.b.offset);
  const Array<T> live_c(call.c.memory, c, call.c.offset);

  CHECK_SUCCESS(
      invoke<T>(call, at, live_a.data(), live_b ? live_b->data() : live_a.data(), live_c.data()));
  const Doing route("route ", gm_last_route());
  check_unchanged("A", live_a.read(), a);
  if (live_b) check_unchanged("B", live_b->read(), b);
  if (leaves_output) {
    check_unchanged("C", live_c.read(), c);
  } else {
    check_output(call, at, a, b, c, live_c.read());
  }
}

}  // namespace

std::string describe(const Case& written) {
  constexpr std::array kNames{
      "gemm", "gemm_batch_strided", "gemv", "had", "gedot", "gedotc", "syrk", "herk"};
  constexpr std::array kFlaws{"", " with a NaN in A", " with an Inf in A",
                              " with rows of one term in A"};
  const Case call = as_called(written);
  const Layouts at = layouts_of(call);
  const bool is_gemv = call.routine == Routine::kGemv;
  const auto letter = [](gm_transpose transpose) { return "NTC"[transpose - GM_NO_TRANS]; };
  const auto array = [&](const char* name, const Storage& storage, const Layout& layout,
                         bool is_vector) {
    return text(" ", name, "=(", name_of(storage.memory), "+", storage.offset,
                is_vector ? " inc " : " ld ", layout.ld,
                call.routine == Routine::kBatch ? text(" stride ", layout.stride) : "", ")");
  };
  const char* triangle = call.uplo == GM_LOWER ? "lower " : "upper ";
  const std::string sizes =
      is_gemv ? text(" m=", gemv_sizes(call).first, " n=", gemv_sizes(call).second)
              : text(letter(call.transb), " m=", call.m, " n=", call.n, " k=", call.k,
                     " batch=", call.batch);
  return text("gm_", harness::letter_of(call.type), kNames[static_cast<int>(call.routine)],
              call.layout == GM_ROW_MAJOR ? " row-major " : " column-major ",
              is_rank_update(call.routine) ? triangle : "", letter(call.transa), sizes,
              " alpha=", call.alpha, " beta=", call.beta, array("a", call.a, at.a, false),
              call.b_is_a ? " b=a" : array("b", call.b, at.b, is_gemv),
              array("c", call.c, at.c, is_gemv), " seed=", call.seed,
              kFlaws[static_cast<int>(call.flaw)]);
}

void check_against_openblas(const Case& call) {
  const Doing doing(describe(call));
  harness::with_type(call.type, [&](auto zero) { check_in<decltype(zero)>(as_called(call)); });
}

}  // namespace gm::test
