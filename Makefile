VERSION := $(shell cat VERSION)
SONAME := libgpumat.so.$(firstword $(subst ., ,$(VERSION)))
BUILD ?= build
PREFIX ?= /usr/local

# `make NVCC=` builds for the host only.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC)))..)

CXXFLAGS ?= -O3
WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
INCLUDES := -Iinclude -Isrc $(if $(NVCC),-isystem $(CUDA_ROOT)/include)
COMMON := -std=c++17 $(INCLUDES) -DGM_VERSION='"$(VERSION)"' -MMD -MP
HIDDEN := -fPIC -fvisibility=hidden
NVCCFLAGS := -O3 --expt-relaxed-constexpr $(addprefix -Xcompiler=,$(HIDDEN) -Wall -Wextra) \
  $(if $(WERROR),-Werror=all-warnings)
HOPPER := -gencode=arch=compute_90a,code=sm_90a
# Other cards compile the PTX when a kernel is first used.
PORTABLE := -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75

SOURCES := $(wildcard $(addsuffix /*.cpp,src/api src/core src/host src/staging))
HARNESS_SOURCES := $(wildcard src/harness/*.cpp src/harness/*.cu)
ifeq ($(NVCC),)
  $(info No CUDA toolkit found: building a host-only libgpumat.)
  SOURCES += src/gpu/absent.cpp
  HARNESS_SOURCES := $(filter-out %.cu %/cublas_peer.cpp,$(HARNESS_SOURCES))
else
  SOURCES += $(filter-out src/gpu/absent.cpp,$(wildcard src/gpu/*.cpp src/gpu/*/*.cpp src/gpu/*/*.cu))
  HARNESS_SOURCES := $(filter-out %/absent.cpp,$(HARNESS_SOURCES))
  CUDA_LIBS := -L$(CUDA_ROOT)/lib64 -lcudart_static -lrt -Wl,-rpath,$(CUDA_ROOT)/lib64
endif
OBJECTS := $(SOURCES:%=$(BUILD)/%.o)
LIBRARY := $(BUILD)/lib/libgpumat.so

# Test data, the error measure and the peers. A program that uses them links $(HARNESS_LIBS).
HARNESS_OBJECTS := $(HARNESS_SOURCES:%=$(BUILD)/%.o)
HARNESS := $(BUILD)/libharness.a
HARNESS_LIBS := $(HARNESS) $(CUDA_LIBS) -ldl -pthread

COMMAND_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard src/cli/*.cpp))
COMMAND := $(BUILD)/bin/gpumat

.PHONY: all clean
all: $(LIBRARY) $(COMMAND)

$(BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(COMMON) $(HIDDEN) $(WARNINGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(COMMON) $(NVCCFLAGS) $(if $(findstring /tensor/,$<),$(HOPPER),$(PORTABLE)) -c $< -o $@

# nodelete: CUDA cannot be unloaded safely, so dlclose leaves the library in place.
$(LIBRARY): $(OBJECTS) src/api/exports.map
	@mkdir -p $(@D)
	$(CXX) -shared $(LDFLAGS) -Wl,-soname,$(SONAME),--version-script=src/api/exports.map,-z,defs,-z,nodelete \
	  $(OBJECTS) $(CUDA_LIBS) -ldl -pthread -o $@.$(VERSION)
	ln -sf $(@F).$(VERSION) $(@D)/$(SONAME)
	ln -sf $(SONAME) $@

$(HARNESS): $(HARNESS_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(COMMAND): $(COMMAND_OBJECTS) $(HARNESS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) $(COMMAND_OBJECTS) -L$(BUILD)/lib -lgpumat '-Wl,-rpath,$$ORIGIN/../lib' \
	  $(HARNESS_LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(HARNESS_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
-include tests/tests.mk
