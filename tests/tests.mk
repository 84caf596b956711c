# The test programs. A new tests/*/test_*.cpp needs no change here.
objects_of = $(patsubst %,$(BUILD)/%.o,$(wildcard $(1)))

TEST_RUNNER := $(call objects_of,tests/support/main.cpp tests/support/child.cpp)
UNIT_OBJECTS := $(call objects_of,tests/unit/test_*.cpp) $(TEST_RUNNER)
API_OBJECTS := $(call objects_of,tests/api/test_*.cpp tests/support/*.cpp $(if $(NVCC),tests/cuda/test_*.cpp))
STAGING_OBJECTS := $(call objects_of,tests/staging/*.cpp) $(TEST_RUNNER)
TEST_OBJECTS := $(sort $(UNIT_OBJECTS) $(API_OBJECTS) $(STAGING_OBJECTS))
TEST_FLAGS := -Itests -DGM_STUB_DRIVER='"$(CUDA_ROOT)/lib64/stubs/libcuda.so"'
TEST_LIBS := -Wl,-rpath,'$$ORIGIN/../lib' -lcmocka $(CUDA_LIBS) -ldl -pthread

# Optimising the tests further would cost more time than it saves.
$(TEST_OBJECTS): override CXXFLAGS += -O1 $(TEST_FLAGS)

# An archive, so that the unit tests carry only what they use.
$(BUILD)/tests/internals.a: $(OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit-tests: $(UNIT_OBJECTS) $(BUILD)/tests/internals.a | $(LIBRARY)
	$(CXX) $(LDFLAGS) $^ $(TEST_LIBS) -o $@

$(BUILD)/tests/api-tests: $(API_OBJECTS) $(HARNESS) | $(LIBRARY)
	$(CXX) $(LDFLAGS) $^ -L$(BUILD)/lib -lgpumat $(TEST_LIBS) -o $@

# A fake takes the place of src/gpu.
$(BUILD)/tests/staging-tests: $(STAGING_OBJECTS) $(call objects_of,src/core/*.cpp src/host/*.cpp src/staging/*.cpp)
	$(CXX) $(LDFLAGS) $^ -lcmocka -ldl -pthread -o $@

MOCK_DRIVER := $(BUILD)/tests/mock/libcuda.so.1
$(MOCK_DRIVER): tests/cuda/mock_driver.cpp tests/cuda/mock_driver.h
	@mkdir -p $(@D)
	$(CXX) -shared -fPIC -Wl,-soname,$(@F) -Itests $(CUDA_INCLUDES) $(WARNINGS) $< -o $@
$(BUILD)/tests/api-tests: | $(if $(NVCC),$(MOCK_DRIVER))

.PHONY: test test-programs sanitize-kernels
test-programs: $(BUILD)/tests/unit-tests $(BUILD)/tests/api-tests $(BUILD)/tests/staging-tests $(COMMAND)
test: test-programs
	tests/run.sh $(BUILD)
sanitize-kernels: $(BUILD)/tests/api-tests
	tests/sanitize-kernels.sh $(BUILD)

-include $(TEST_OBJECTS:.o=.d)
