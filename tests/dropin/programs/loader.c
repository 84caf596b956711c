/* loader N MODULE...: opens each module privately, as Python does, calls it and closes it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) {
    void* module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
    if (module == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    ((void (*)(int))dlsym(module, "multiply"))(atoi(argv[1]));
    dlclose(module);
  }
  return 0;
}
