// A library that is opened on first need and never closed.
#pragma once
#include <dlfcn.h>

#include <string>

#include "core/failure.h"

namespace gm {

class SharedLibrary {
 public:
  // `remedy` tells the user how to get the library.
  SharedLibrary(const char* soname, const char* remedy)
      : handle_(dlopen(soname, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) fail(GM_NO_BACKEND, dlerror(), "; ", remedy);
  }

  // Looks in this library only, so a program's own symbol of that name is never taken.
  template <class Function>
  Function* function(const std::string& name) const {
    void* address = dlsym(handle_, name.c_str());
    if (address == nullptr) fail(GM_NO_BACKEND, dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace gm
