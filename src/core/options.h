// The process's settings, from the GPUMAT_* variables and gm_set_option.
#pragma once
#include <cstdint>
#include <optional>

#include "core/kernel.h"

namespace gm {

enum class Backend : uint8_t { kAuto, kHost, kGpu, kCublas };
enum class Math : uint8_t { kAuto, kNative };

struct Options {
  Backend backend = Backend::kAuto;
  Math math = Math::kAuto;
  std::optional<Kernel> kernel;  // runs wherever it can, whatever the size
  bool log = false;
  bool verify = false;
  std::optional<int64_t> scratch;  // bytes; unset means a quarter of the card
};

// Fails while a variable holds a bad value that gm_set_option has not replaced.
Options current_options();
// False only if backend, kernel, log and verify are unset, and no variable is bad.
bool options_steer_or_watch();
void set_option(const char* name, const char* value);

}  // namespace gm
