# Builds the examples against an installed libgpumat. `make run` also runs them.
BUILD ?= ../build/examples
CFLAGS ?= -O2 -Wall -Wextra -pedantic
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard *.c))
GPUMAT = $(or $(shell pkg-config --cflags --libs gpumat), \
  $(error Run `make install` in the folder above, and put PREFIX/lib/pkgconfig in PKG_CONFIG_PATH))

# They are always rebuilt, because pkg-config may name another copy each time.
.PHONY: all run $(PROGRAMS)
all: $(PROGRAMS)

$(PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) -std=c99 $(CFLAGS) $< $(GPUMAT) -o $@

run: all
	@for program in $(PROGRAMS); do echo "== $${program##*/}"; $$program || exit; done
