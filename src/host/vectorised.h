// Runs a loop with the widest vectors that pay, in a library built for any x86-64.
#pragma once

namespace gm::host {

#ifdef __x86_64__
// `flatten` compiles the loop, and all that it calls, into this function.
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

template <class Loop>
void run_vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace gm::host
