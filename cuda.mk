# Finds the CUDA toolkit. Where none is usable, NVCC ends up empty and WHY_HOST_ONLY says why.

# `sudo make install` has another PATH, and must still install what `make` built.
TOOLKIT_RECORD := $(BUILD)/nvcc-used
ifneq ($(and $(filter install,$(MAKECMDGOALS)),$(wildcard $(TOOLKIT_RECORD))),)
  NVCC ?= $(shell cat $(TOOLKIT_RECORD))
endif
NVCC ?= $(firstword $(wildcard $(CUDA_HOME:%=%/bin/nvcc)) $(shell command -v nvcc) \
  $(wildcard /usr/local/cuda/bin/nvcc))

NVCC_PATH := $(realpath $(if $(NVCC),$(shell command -v '$(NVCC)')))
ifneq ($(NVCC),)
  ifeq ($(NVCC_PATH),)
    $(error NVCC = $(NVCC), but there is no such program. `make NVCC=` builds for the host only)
  endif
  NVCC_RELEASE := $(shell $(NVCC_PATH) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
  CUDA_ROOT := $(abspath $(dir $(NVCC_PATH))..)
  # NVIDIA's installers, conda and Debian each have their own folders.
  folder_with = $(patsubst %/$(1),%,$(firstword $(wildcard $(2:%=$(CUDA_ROOT)/%/$(1)))))
  CUDA_INCLUDE_DIR := $(call folder_with,cublas_v2.h,include targets/*/include)
  CUDA_LIB_DIR := $(call folder_with,libcudart_static.a,lib64 lib targets/*/lib lib/*-linux-gnu)
endif

OLDEST_NVCC := 12.8
ifeq ($(NVCC),)
  WHY_HOST_ONLY := no CUDA toolkit was found or chosen
else ifneq ($(shell printf '%s\n' $(OLDEST_NVCC) '$(NVCC_RELEASE)' | sort -V | head -n 1),$(OLDEST_NVCC))
  WHY_HOST_ONLY := $(NVCC_PATH) is release $(or $(NVCC_RELEASE),unknown), but $(OLDEST_NVCC) or later is needed
else ifeq ($(and $(CUDA_INCLUDE_DIR),$(CUDA_LIB_DIR)),)
  WHY_HOST_ONLY := the toolkit in $(CUDA_ROOT) lacks cublas_v2.h or libcudart_static.a
endif

override NVCC := $(if $(WHY_HOST_ONLY),,$(NVCC_PATH))
ifneq ($(NVCC),)
  # -isystem /usr/include would break the C++ library's own headers.
  CUDA_INCLUDES := $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_INCLUDE_DIR)))
  CUDA_LIBS := -L$(CUDA_LIB_DIR) -lcudart_static -lrt -Wl,-rpath,$(CUDA_LIB_DIR)
endif

# Every object depends on the record, so a change of toolkit rebuilds them all.
ifneq ($(NVCC),$(shell cat $(TOOLKIT_RECORD) 2>/dev/null))
  .PHONY: $(TOOLKIT_RECORD)
endif
$(TOOLKIT_RECORD):
	@mkdir -p $(@D)
	@echo '$(NVCC)' > $@
