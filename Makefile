VERSION := $(shell cat VERSION)
SONAME := libgpumat.so.$(firstword $(subst ., ,$(VERSION)))
BUILD ?= build$(if $(PORTABLE),/portable)
PREFIX ?= /usr/local
.DEFAULT_GOAL := all

include cuda.mk

CXXFLAGS ?= -O3
WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
INCLUDES := -Iinclude -Isrc $(CUDA_INCLUDES)
COMMON := -std=c++17 $(INCLUDES) -DGM_VERSION='"$(VERSION)"' -MMD -MP
HIDDEN := -fPIC -fvisibility=hidden
NVCCFLAGS := -O3 --expt-relaxed-constexpr $(addprefix -Xcompiler=,$(HIDDEN) -Wall -Wextra) \
  $(if $(WERROR),-Werror=all-warnings)
HOPPER := -gencode=arch=compute_90a,code=sm_90a
# Other cards compile the PTX when a kernel is first used.
ANY_CARD := -gencode=arch=compute_75,code=compute_75
ifeq ($(PORTABLE),)
  ANY_CARD += -gencode=arch=compute_90,code=sm_90
else
  COMMON += -DGM_PORTABLE
endif

SOURCES := $(wildcard $(addsuffix /*.cpp,src/api src/core src/host src/staging))
HARNESS_SOURCES := $(wildcard src/harness/*.cpp src/harness/*.cu)
ifeq ($(NVCC),)
  ifneq ($(filter-out help clean uninstall,$(or $(MAKECMDGOALS),all)),)
    $(info Building libgpumat for the host only: $(WHY_HOST_ONLY).)
  endif
  SOURCES += src/gpu/absent.cpp
  HARNESS_SOURCES := $(filter-out %.cu %/cublas_peer.cpp,$(HARNESS_SOURCES))
else
  SOURCES += $(filter-out src/gpu/absent.cpp,$(wildcard src/gpu/*.cpp src/gpu/*/*.cpp src/gpu/*/*.cu))
  HARNESS_SOURCES := $(filter-out %/absent.cpp,$(HARNESS_SOURCES))
endif
OBJECTS := $(SOURCES:%=$(BUILD)/%.o)
LIBRARY := $(BUILD)/lib/libgpumat.so

# Test data, the error measure and the peers. A program that uses them links $(HARNESS_LIBS).
HARNESS_OBJECTS := $(HARNESS_SOURCES:%=$(BUILD)/%.o)
HARNESS := $(BUILD)/libharness.a
HARNESS_LIBS := $(HARNESS) $(CUDA_LIBS) -ldl -pthread

COMMAND_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard src/cli/*.cpp))
COMMAND := $(BUILD)/bin/gpumat

# Starts a recipe line with a short account of it, or with V=1 shows the line itself.
step = $(if $(V),,@echo '  $(1) $(2)';)

.PHONY: all demo install uninstall clean help
all: $(LIBRARY) $(COMMAND)

$(BUILD)/%.cpp.o: %.cpp VERSION $(TOOLKIT_RECORD)
	@mkdir -p $(@D)
	$(call step,c++ ,$<) $(CXX) $(COMMON) $(HIDDEN) $(WARNINGS) $(CXXFLAGS) -c $< -o $@

# A spill in these halves their speed.
$(BUILD)/src/gpu/kernels/%: NVCCFLAGS += -Xptxas=--warn-on-spills

$(BUILD)/%.cu.o: %.cu $(TOOLKIT_RECORD)
	@mkdir -p $(@D)
	$(call step,nvcc,$<) $(NVCC) $(COMMON) $(NVCCFLAGS) \
	  $(if $(findstring /tensor/,$<),$(HOPPER),$(ANY_CARD)) -c $< -o $@

# nodelete: CUDA cannot be unloaded safely, so dlclose leaves the library in place.
$(LIBRARY): $(OBJECTS) src/api/exports.map
	@mkdir -p $(@D)
	$(call step,link,$@) $(CXX) -shared $(LDFLAGS) \
	  -Wl,-soname,$(SONAME),--version-script=src/api/exports.map,-z,defs,-z,nodelete \
	  $(OBJECTS) $(CUDA_LIBS) -ldl -pthread -o $@.$(VERSION)
	@ln -sf $(@F).$(VERSION) $(@D)/$(SONAME)
	@ln -sf $(SONAME) $@

$(HARNESS): $(HARNESS_OBJECTS)
	@rm -f $@
	$(call step,ar  ,$@) $(AR) rcs $@ $^

$(COMMAND): $(COMMAND_OBJECTS) $(HARNESS) $(LIBRARY)
	@mkdir -p $(@D)
	$(call step,link,$@) $(CXX) $(LDFLAGS) $(COMMAND_OBJECTS) \
	  -L$(BUILD)/lib -lgpumat '-Wl,-rpath,$$ORIGIN/../lib' $(HARNESS_LIBS) -o $@

demo: $(COMMAND)
	$(COMMAND) info
	$(COMMAND) bench --layout row --type float,double

# The shell reads the paths from its environment, so spaces and quotes in them are safe.
export PREFIX DESTDIR
ROOT := "$$DESTDIR$$PREFIX"
CHECK_PREFIX := case "$$PREFIX" in /*) ;; \
  *) printf 'PREFIX = "%s", but it must be an absolute path\n' "$$PREFIX" >&2; exit 1 ;; esac
install_pc = install -d $(ROOT)/lib/pkgconfig && umask 022 && \
  { printf 'prefix=%s\n' "$$PREFIX" | sed 's/[ "\#\\'\'']/\\&/g'; \
  sed 's/@VERSION@/$(VERSION)/' pkgconfig/$(1).pc.in; } > $(ROOT)/lib/pkgconfig/$(1).pc

install: all
	@$(CHECK_PREFIX)
	install -D -m 644 -t $(ROOT)/include include/gpumat.h
	install -D -m 755 -t $(ROOT)/bin $(COMMAND)
	install -D -m 755 -t $(ROOT)/lib $(LIBRARY).$(VERSION)
	cp -P --remove-destination $(BUILD)/lib/$(SONAME) $(LIBRARY) $(ROOT)/lib
	@$(call install_pc,gpumat)
	@printf 'Installed. If pkg-config does not find gpumat, add %s to PKG_CONFIG_PATH.\n' \
	  "$$PREFIX/lib/pkgconfig"

uninstall:
	@$(CHECK_PREFIX)
	rm -f $(addprefix $(ROOT)/,include/gpumat.h bin/gpumat lib/pkgconfig/gpumat.pc \
	  lib/libgpumat.so lib/$(SONAME) lib/libgpumat.so.$(VERSION) $(INSTALLED))

# These add their files to INSTALLED.
include src/fortran/fortran.mk src/python/python.mk pkgconfig/packages.mk

clean:
	rm -rf $(BUILD)

define HELP
make            build $(LIBRARY), the drop-in BLAS and $(COMMAND)
make demo       multiply two matrices, on the GPU if there is one; show route, speed and error
make test       build and run the tests
make sanitize-kernels   run the GPU kernels under compute-sanitizer
make install    install under PREFIX; `make uninstall` removes the same files
make dist       put a source tarball in $(DIST); `make deb` and `make wheel` put packages there
make benchmarks build what benchmarks/sweep.py runs to time Fortran and the drop-in
make clean      remove $(BUILD)
./setup.sh      install the system packages that these need (Debian and Ubuntu)

PREFIX=DIR      where to install (default /usr/local); DESTDIR=DIR stages it there
NVCC=FILE       the CUDA compiler, $(OLDEST_NVCC) or later (default: in CUDA_HOME, PATH or /usr/local/cuda)
NVCC=           build for the host only
FC=FILE         the Fortran compiler (default gfortran, if installed); FC= builds no module
PORTABLE=1      for tests: treat a Hopper GPU as any other card, with kernels from PTX
BUILD=DIR       where to build (default build)
WERROR=1        make warnings errors
V=1             show each command
endef
help:
	@:$(info $(HELP))

-include $(OBJECTS:.o=.d) $(HARNESS_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
include src/dropin/dropin.mk
-include tests/tests.mk
