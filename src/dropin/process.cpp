#include "dropin/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "core/placement.h"
#include "dropin/tally.h"

// No lock is taken here: a call may come from a library's constructor, or after a fork. Threads
// that race on a first call do the same work twice.
namespace gm::dropin {
namespace {

Tally* map_tally() {
  const char* path = std::getenv(kTallyVariable);
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = lseek(file, 0, SEEK_END) == sizeof(Tally)
                     ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory == MAP_FAILED ? nullptr : static_cast<Tally*>(memory);
}

Tally* tally() {
  static std::atomic<Tally*> mapped{nullptr};
  static std::atomic<bool> tried{false};
  if (!tried) {
    mapped = map_tally();
    tried = true;
  }
  return mapped;
}

// Lets the report tell a program that made no calls from one that never loaded the drop-in.
[[gnu::constructor]] void count_process() {
  const int programs_errno = errno;
  if (Tally* counts = tally()) ++counts->processes;
  errno = programs_errno;
}

// libgpumat reads these. While one is set, even a small call may be its to run or to log.
bool options_are_set() {
  for (const char* variable : {"GPUMAT_BACKEND", "GPUMAT_KERNEL", "GPUMAT_LOG"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && value[0] != '\0') return true;
  }
  return false;
}

}  // namespace

std::atomic<double> unseen_flops{0};

bool is_small(double flops) {
  static std::atomic<double> limit{-1};
  if (limit < 0) {
    limit = options_are_set() ? 0 : kSmallFlops;
    if (tally() == nullptr) unseen_flops = limit.load();
  }
  return flops < limit;
}

void count(const char* routine, bool on_gpu, const char* why, double flops) {
  if (Tally* counts = tally()) counts->add(routine, on_gpu, why, flops);
}

// Opened late and privately, so that a program that never needs it pays nothing, and keeps its own
// version of the C++ library.
void* gpumat_function(const char* name) {
  static std::atomic<void*> library{nullptr};
  if (library == nullptr) library = dlopen(GM_SONAME, RTLD_LAZY | RTLD_LOCAL);
  return library == nullptr ? nullptr : dlsym(library, name);
}

void warn_once(const char* message) {
  static std::atomic<bool> warned{false};
  if (!warned.exchange(true)) std::fprintf(stderr, "libgpumat_blas: %s\n", message);
}

}  // namespace gm::dropin
