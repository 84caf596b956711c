// The `verify` option is only worth having if it notices a wrong entry.
#include <cmath>
#include <limits>

#include "host/host.h"
#include "host/verifier.h"
#include "support/test.h"

namespace gm::test {
namespace {

// The verifier's complaint once `spoil` has changed C(2, 1), or "". C is 3 x 2 with ld 4, and
// each entry is 2 * 100 + 1.
template <class T, class Spoil>
std::string complaint_after(Spoil spoil) {
  const std::vector<T> ones(300, 1);
  std::vector<T> c(8, 1);
  const Product<T> p{
      {2, {ones.data(), 3, 100, 1, 3}, {ones.data(), 100, 2, 1, 100}, 1, {c.data(), 3, 2, 1, 4}}};
  const host::Verifier<Product<T>> verifier(p);
  host::run(Kernel::kHostLoop, p);
  p.c(2, 1) = spoil(p.c(2, 1));
  try {
    verifier.check(p.c.as_const(), p.c);
    return "";
  } catch (const Failure& failure) {
    CHECK_EQUAL(failure.status(), GM_VERIFY_FAILED);
    return failure.what();
  }
}

TEST_EACH_TYPE(catches_a_planted_entry) {
  using Limits = std::numeric_limits<T>;
  CHECK_EQUAL(complaint_after<T>([](T x) { return x; }), "");
  CHECK_EQUAL(complaint_after<T>([](T x) { return x * (1 + 20 * Limits::epsilon()); }), "");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x * (1 + 200 * Limits::epsilon()); }), "[6]");
  CHECK_CONTAINS(complaint_after<T>([](T x) { return x + 1; }),
                 "[6] is 202, but the host computes 201");
  CHECK_CONTAINS(complaint_after<T>([](T) { return Limits::quiet_NaN(); }), "[6] is nan");
  CHECK_CONTAINS(complaint_after<T>([](T) { return Limits::infinity(); }), "[6] is inf");
}

}  // namespace
}  // namespace gm::test
