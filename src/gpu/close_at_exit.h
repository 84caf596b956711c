// The exit handlers of CUDA and cuBLAS free what the calls of other threads are using.
#pragma once
#include <cstdlib>

#include "core/gate.h"
#include "core/lasting.h"
#include "gpu/driver.h"

namespace gm::gpu {

// Makes exit() close the gate before it runs any handler that has been registered so far. Only the
// first call for each Occasion does anything.
template <Gate& kGate, class Occasion = void>
void close_at_exit() {
  struct Registration {
    Registration() {
      std::atexit([] {
        // A forked child lacks the threads that are inside.
        if (loaded_driver() != nullptr) kGate.close(kPatienceAtExit);
      });
    }
  };
  lasting<Registration>();
}

}  // namespace gm::gpu
