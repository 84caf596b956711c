# The Python package's extension module. It keeps to the stable ABI, so it serves Python 3.10 and
# later, whichever one's headers built it.
PYTHON ?= python3
PYTHON_MODULE := $(BUILD)/lib/_native.abi3.so
PYTHON_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(wildcard src/python/native/*.cpp))
PYTHON_FLAGS = -DPy_LIMITED_API=0x030A0000 \
  -isystem '$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')'

$(PYTHON_OBJECTS): override CXXFLAGS += -fno-exceptions $(PYTHON_FLAGS)

# A wheel holds libgpumat beside the module. A system package leaves it to the dynamic loader.
$(PYTHON_MODULE): $(PYTHON_OBJECTS) | $(LIBRARY)
	$(call step,link,$@) $(CXX) -shared $(LDFLAGS) $(PYTHON_OBJECTS) \
	  -L$(BUILD)/lib -lgpumat '-Wl,-rpath,$$ORIGIN' -o $@

.PHONY: python
python: $(PYTHON_MODULE)

-include $(PYTHON_OBJECTS:.o=.d)
