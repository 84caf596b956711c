# libgpumat_blas.so, the drop-in BLAS.
DROPIN := $(BUILD)/lib/libgpumat_blas.so
DROPIN_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard src/dropin/*.cpp))

# It is loaded into any program, which may bring its own version of the C++ library. So it uses
# none, and the C compiler links it to make sure.
$(DROPIN_OBJECTS): override CXXFLAGS += -fno-exceptions -DGM_SONAME='"$(SONAME)"'

$(DROPIN): $(DROPIN_OBJECTS) src/dropin/exports.map | $(LIBRARY)
	$(call step,link,$@) $(CC) -shared $(LDFLAGS) \
	  -Wl,-soname,$(@F),--version-script=src/dropin/exports.map,-z,defs,-z,nodelete \
	  '-Wl,-rpath,$$ORIGIN' $(DROPIN_OBJECTS) -lm -ldl -o $@

all test-programs: $(DROPIN)

test: test-dropin
test-dropin: all
	tests/dropin/run.sh $(BUILD)

.PHONY: test-dropin install-dropin
install: install-dropin
install-dropin: all
	@$(CHECK_PREFIX)
	install -D -m 755 -t $(ROOT)/lib $(DROPIN)

INSTALLED += lib/$(notdir $(DROPIN))

-include $(DROPIN_OBJECTS:.o=.d)
