// dlopen and dlclose. These are here because the other test program is linked with the library.
#include <dlfcn.h>
#include <malloc.h>

#include <filesystem>
#include <vector>

#include "support/child.h"

namespace gm::test {
namespace {

void* open_library() {
  void* library = dlopen(text("libgpumat.so.", std::stoi(GM_VERSION)).c_str(), RTLD_NOW);
  CHECK(library != nullptr, dlerror());
  return library;
}

CHILD(load) {
  open_library();
  const std::filesystem::directory_iterator threads("/proc/self/task");
  CHECK_EQUAL(std::distance(begin(threads), end(threads)), 1);
  for (const char* other : {"libcuda.so.1", "libcublas.so.13", "libopenblas.so.0"}) {
    CHECK(dlopen(other, RTLD_LAZY | RTLD_NOLOAD) == nullptr, other, " was loaded");
  }
}

TEST(loading_starts_no_thread_and_loads_nothing_else) { CHECK_EQUAL(run_child("load"), ""); }

// On the GPU if there is one.
void load_call_and_unload() {
  constexpr int64_t kSize = 100;
  void* library = open_library();
  auto* const set_option =
      reinterpret_cast<decltype(gm_set_option)*>(dlsym(library, "gm_set_option"));
  auto* const sgemm = reinterpret_cast<decltype(gm_sgemm)*>(dlsym(library, "gm_sgemm"));
  const std::vector<float> ones(kSize * kSize, 1);
  for (const char* backend : {"host", "gpu"}) {
    std::vector<float> c(ones.size());
    CHECK_EQUAL(set_option("backend", backend), GM_SUCCESS);
    const gm_status status = sgemm(GM_ROW_MAJOR, GM_NO_TRANS, GM_NO_TRANS, kSize, kSize, kSize, 1,
                                   ones.data(), kSize, ones.data(), kSize, 0, c.data(), kSize);
    if (status == GM_NO_BACKEND && std::string(backend) == "gpu") continue;
    CHECK_EQUAL(status, GM_SUCCESS);
    CHECK(c == std::vector<float>(c.size(), kSize));
  }
  CHECK(dlclose(library) == 0);
}

CHILD(reload_50_times) {
  const auto heap_after = [](int rounds) {
    for (int round = 0; round < rounds; ++round) load_call_and_unload();
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t early = heap_after(10);
  const size_t late = heap_after(40);
  CHECK(late <= early + (256 << 10), "the heap grew from ", early, " to ", late, " bytes");
}

// The handler runs after the library's kernels have been unloaded, while the driver still works.
CHILD(call_after_the_librarys_exit_handlers) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver != nullptr) reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0);
  static constexpr auto kSquare = [] {
    const auto find = [](const char* name) { return dlsym(open_library(), name); };
    static void* numbers = nullptr;
    if (numbers == nullptr) reinterpret_cast<decltype(gm_malloc)*>(find("gm_malloc"))(&numbers, 8);
    auto* const x = static_cast<float*>(numbers);
    const gm_status status = reinterpret_cast<decltype(gm_sgedot)*>(find("gm_sgedot"))(
        GM_ROW_MAJOR, 1, 1, x, 1, x, 1, x + 1);
    const char* error = reinterpret_cast<decltype(gm_last_error)*>(find("gm_last_error"))();
    CHECK(status == GM_SUCCESS || contains(error, "shut"), error);
    std::puts(error);
  };
  std::atexit(kSquare);
  kSquare();
}

TEST(an_exit_handler_older_than_the_library_gets_a_result_or_the_reason) {
  note(run_child("call_after_the_librarys_exit_handlers"));
}

TEST(reloading_keeps_memory_flat) { run_child("reload_50_times"); }

}  // namespace
}  // namespace gm::test
