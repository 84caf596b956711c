# Builds the examples against an installed libgpumat. `make run` also runs them.
BUILD ?= ../build/examples
CFLAGS ?= -O2 -Wall -Wextra -pedantic
PKG_CONFIG ?= pkg-config
ifeq ($(origin FC),default)
  FC := gfortran
endif
HAS_FORTRAN := $(shell command -v $(FC) >/dev/null && $(PKG_CONFIG) --exists gpumat-fortran && echo yes)
SOURCES := $(wildcard *.c *.cpp $(if $(HAS_FORTRAN),*.f90))
PROGRAMS := $(addprefix $(BUILD)/,$(basename $(SOURCES)))
GPUMAT = $(or $(shell $(PKG_CONFIG) --cflags --libs gpumat), \
  $(error Run `make install` in the folder above, and put PREFIX/lib/pkgconfig in PKG_CONFIG_PATH))

# They are always rebuilt, because pkg-config may name another copy each time.
.PHONY: all run folder
all: $(PROGRAMS)

folder:
	@mkdir -p $(BUILD)

$(BUILD)/%: %.c folder
	$(CC) -std=c99 $(CFLAGS) $< $(GPUMAT) -o $@

$(BUILD)/%: %.cpp folder
	$(CXX) -std=c++17 $(CFLAGS) $< $(GPUMAT) -o $@

$(BUILD)/%: %.f90 folder
	$(FC) $(FFLAGS) $< $(shell $(PKG_CONFIG) --cflags --libs gpumat-fortran) -o $@

# It is not linked with the library, and only learns where to look for it.
$(BUILD)/dlopen: GPUMAT = -ldl -Wl,-rpath,$(shell $(PKG_CONFIG) --variable=libdir gpumat)

run: all
	@for program in $(PROGRAMS); do echo "== $${program##*/}"; $$program || exit; done
