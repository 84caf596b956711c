#include "dropin/own_blas.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gm::dropin {
namespace {

struct Module {
  char path[PATH_MAX];   // empty for the program itself
  uintptr_t begin, end;  // of its mapping
};

// Copies out the first loaded module that `wanted` accepts, because dlopen must not be called from
// inside dl_iterate_phdr.
template <class Wanted>
bool find_module(Module& module, Wanted wanted) {
  auto visit = [&](const dl_phdr_info& info) {
    module.begin = UINTPTR_MAX;
    module.end = 0;
    for (int i = 0; i < info.dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = info.dlpi_phdr[i];
      if (segment.p_type != PT_LOAD) continue;
      if (module.end == 0) module.begin = info.dlpi_addr + segment.p_vaddr;  // they ascend
      module.end = info.dlpi_addr + segment.p_vaddr + segment.p_memsz;
    }
    if (!wanted()) return 0;
    std::snprintf(module.path, sizeof module.path, "%s", info.dlpi_name);
    return 1;
  };
  const auto call_visit = [](dl_phdr_info* info, size_t /*size*/, void* function) {
    return (*static_cast<decltype(visit)*>(function))(*info);
  };
  return dl_iterate_phdr(call_visit, &visit) != 0;
}

// Forwarding to this library, or to a second copy of it, would never end.
void* unless_dropin(void* routine) {
  Dl_info info{};
  if (routine == nullptr || dladdr(routine, &info) == 0) return nullptr;
  if (std::strstr(basename(info.dli_fname), "libgpumat_blas") != nullptr) return nullptr;
  dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // never closed, so the address stays good
  return routine;
}

// Looks in a library and in those that it needs. One that has the routine stays loaded.
void* routine_in(const char* library, int flags, const char* symbol) {
  void* handle = library[0] == '\0' ? nullptr : dlopen(library, RTLD_LAZY | RTLD_LOCAL | flags);
  if (handle == nullptr) return nullptr;
  void* routine = unless_dropin(dlsym(handle, symbol));
  if (routine == nullptr) dlclose(handle);
  return routine;
}

// For a caller that is not linked to a BLAS, or that a tail call has hidden.
void* routine_anywhere(const char* symbol) {
  Module module;
  for (int index = 0, skip = 0; find_module(module, [&] { return skip-- == 0; }); skip = ++index) {
    if (void* routine = routine_in(module.path, RTLD_NOLOAD, symbol)) return routine;
  }
  void* routine = routine_in("libopenblas.so.0", 0, symbol);
  return routine != nullptr ? routine : routine_in("libblas.so.3", 0, symbol);
}

}  // namespace

// In the dynamic linker's order: the global scope, then the caller's own dependencies, which is
// where a Python module's BLAS is. It takes no lock; threads that race add equal bindings.
void* OwnBlas::bind(uintptr_t caller) {
  Module module;
  if (!find_module(module, [&] { return caller >= module.begin && caller < module.end; })) {
    module = {"", caller, caller + 1};  // code that was compiled at run time
  }
  void* routine = unless_dropin(dlsym(RTLD_NEXT, symbol_));
  if (routine == nullptr) routine = routine_in(module.path, RTLD_NOLOAD, symbol_);
  if (routine == nullptr) routine = routine_anywhere(symbol_);
  dlerror();  // the failed look-ups are not the program's

  if (auto* binding = static_cast<Binding*>(std::malloc(sizeof(Binding)))) {
    *binding = {module.begin, module.end, routine, bindings_};
    while (!bindings_.compare_exchange_weak(binding->next, binding)) {
    }
  }
  return routine;
}

}  // namespace gm::dropin
