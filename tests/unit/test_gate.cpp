// The gate that fork and exit close, and that limits the threads in OpenBLAS.
#include <future>

#include "core/gate.h"
#include "support/test.h"

namespace gm::test {
namespace {

bool another_thread_enters(Gate& gate) {
  return std::async(std::launch::async, [&] { return gate.try_enter(); }).get();
}

TEST(only_seated_threads_use_up_the_seats) {
  constexpr Gate::Ticket kSeated = Gate::one_of(2);
  Gate gate;
  for (int thread = 0; thread < 1000; ++thread) CHECK(gate.try_enter());
  CHECK(gate.try_enter(kSeated) && gate.try_enter(kSeated));
  CHECK(!gate.try_enter(kSeated));
  CHECK(gate.try_enter());
  gate.leave(kSeated);
  CHECK(gate.try_enter(kSeated));
}

TEST(closing_waits_for_those_inside_and_then_admits_only_the_closer) {
  Gate gate;
  CHECK(gate.try_enter());
  bool has_left = false;
  const std::future<void> inside = std::async(std::launch::async, [&] {
    while (!gate.is_closed()) std::this_thread::yield();
    has_left = true;
    gate.leave();
  });
  gate.close(std::chrono::seconds::max());
  CHECK(has_left);
  CHECK(!another_thread_enters(gate));
  CHECK(gate.try_enter());
  gate.open();
  CHECK(another_thread_enters(gate));
}

}  // namespace
}  // namespace gm::test
