// What the drop-in keeps for the whole process: its settings, the tally, and libgpumat.
#pragma once
#include <atomic>

namespace gm::dropin {

// Calls of fewer flops go straight to the program's BLAS. It is 0 until the settings have been
// read, and while they want every call to be counted or routed.
extern std::atomic<double> unseen_flops;

// Whether a call is too small for libgpumat to be asked.
bool is_small(double flops);

// Adds a call to the tally, if there is one.
void count(const char* routine, bool on_gpu, const char* why, double flops);

// Opens libgpumat on first need. Null, with the reason in dlerror(), if that fails.
void* gpumat_function(const char* name);

// Prints the first message of the process, and no other.
void warn_once(const char* message);

}  // namespace gm::dropin
