# Programs to start with `gpumat run`. On Debian or Ubuntu, pdgemm needs libscalapack-openmpi-dev.
BUILD ?= ../../build/examples
MPICC ?= mpicc
CFLAGS ?= -O2 -Wall -Wextra -pedantic
SCALAPACK ?= -lscalapack-openmpi

.PHONY: all
all: $(BUILD)/pdgemm $(BUILD)/small_call

$(BUILD)/pdgemm: pdgemm.c
	@mkdir -p $(@D)
	$(MPICC) -std=c99 $(CFLAGS) $< $(SCALAPACK) -lm -o $@

$(BUILD)/small_call: small_call.c
	@mkdir -p $(@D)
	$(CC) -std=c99 -D_GNU_SOURCE $(CFLAGS) $< -ldl -o $@
