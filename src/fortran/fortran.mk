# The Fortran module. It is built where there is a compiler; its source is always installed.
ifeq ($(origin FC),default)
  FC := $(if $(shell command -v gfortran),gfortran)
endif
FFLAGS ?= -O2 $(if $(WERROR),-std=f2018 -Wall -Wextra -Werror)
FORTRAN := $(BUILD)/fortran
FORTRAN_LIBRARY := $(BUILD)/lib/libgpumat_fortran.a
FORTRAN_PREPROCESS := $(CC) -E -P -traditional-cpp -nostdinc -undef -x c

$(FORTRAN)/gpumat.f90: src/fortran/gpumat.F90 $(wildcard src/fortran/*.inc)
	@mkdir -p $(@D)
	$(call step,cpp ,$<) $(FORTRAN_PREPROCESS) $< -o $@.raw && cat -s $@.raw > $@

# Every compiler writes module files to the current folder, but each has its own flag for another.
$(FORTRAN_LIBRARY): $(FORTRAN)/gpumat.f90
	@mkdir -p $(@D)
	$(call step,fc  ,$<) cd $(<D) && $(FC) $(FFLAGS) -fPIC -c $(<F)
	@$(AR) rcs $@ $(<:.f90=.o)

.PHONY: fortran install-fortran test-fortran benchmarks
all: fortran
fortran: $(FORTRAN)/gpumat.f90 $(if $(FC),$(FORTRAN_LIBRARY))

INSTALLED += share/gpumat/gpumat.f90 lib/libgpumat_fortran.a lib/pkgconfig/gpumat-fortran.pc \
  $(foreach module,gpumat $(addprefix gpumat_,support operands s d c z), \
    include/gpumat-fortran/$(module).mod)
install: install-fortran
install-fortran: fortran
	@$(CHECK_PREFIX)
	install -D -m 644 -t $(ROOT)/share/gpumat $(FORTRAN)/gpumat.f90
ifneq ($(FC),)
	install -D -m 644 -t $(ROOT)/lib $(FORTRAN_LIBRARY)
	install -D -m 644 -t $(ROOT)/include/gpumat-fortran $(FORTRAN)/*.mod
	@$(call install_pc,gpumat-fortran)
else
	@echo 'No Fortran compiler was found, so only the source of the module is installed.'
endif

# Builds a program from the first prerequisite, with more flags.
fortran_program = mkdir -p $(@D) && $(FORTRAN_PREPROCESS) $< -o $@.f90 && \
  $(FC) $(FFLAGS) -I$(FORTRAN) $@.f90 $(FORTRAN_LIBRARY) $(1) \
  -L$(BUILD)/lib -lgpumat -Wl,-rpath,'$$ORIGIN/../lib' -o $@

$(BUILD)/tests/fortran-tests: tests/fortran/test_module.F90 $(wildcard tests/fortran/*.inc) \
    $(FORTRAN_LIBRARY) | $(LIBRARY)
	$(call step,fc  ,$<) $(call fortran_program,-O0 -Wno-compare-reals)

$(BUILD)/benchmarks/fortran_calls: benchmarks/fortran_calls.F90 $(wildcard benchmarks/*.inc) \
    $(FORTRAN_LIBRARY) | $(LIBRARY)
	$(call step,fc  ,$<) $(call fortran_program,-O3 -l:libopenblas.so.0)

benchmarks: all $(BUILD)/benchmarks/fortran_calls

test: $(if $(FC),test-fortran)
test-fortran: $(BUILD)/tests/fortran-tests
	$<
