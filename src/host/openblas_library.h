// OpenBLAS as a part of the process: loading it, and when it is safe to call.
#pragma once
#include <string>

#include "core/fork.h"
#include "core/shared_library.h"

namespace gm::host {

// Opens it on first need, which must not be under a NoFork. Fails with the reason if it is missing.
const SharedLibrary& openblas();
bool has_openblas();
// How many it shares a large call among. The program may change that at any time.
int openblas_threads();
// Its version and build. Fails with the reason if it is missing.
std::string describe_openblas();

// Why the library's own loops have taken its place, or null.
const char* why_openblas_is_avoided();

// A thread's stay in OpenBLAS, which must be open. OpenBLAS's fork handler stops its threads, and
// so would hang a call that is using them. It also has a fixed table of work buffers, 50 in its
// smallest build, and ends the process when too many threads are inside it.
class Admission {
 public:
  static constexpr int64_t kFewestThreadedTerms = 1024;  // it keeps fewer on the calling thread

  // Whether OpenBLAS may be called.
  static bool allows(bool may_use_threads);

  // For a thread that helps one that has been admitted. It does nothing rather than wait, since a
  // fork may be waiting for that one.
  template <class Help>
  static void if_room(const Help& help) {
    if (!fork_gate.try_enter(kTicket)) return;
    const Inside inside(fork_gate, kTicket);
    help();
  }

 private:
  static constexpr Gate::Ticket kTicket = Gate::one_of(24);
  NoFork no_fork_{kTicket};
};

}  // namespace gm::host
