# A short front for CMake. BUILD names the build folder; CMAKE_FLAGS go to its configuration.
BUILD ?= build
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
# A new build folder gets Ninja if that is installed, since CMake's makefiles are slower.
CMAKE = CMAKE_GENERATOR=$${CMAKE_GENERATOR:-$$(command -v ninja >/dev/null && echo Ninja)} cmake

.PHONY: all demo test lint bench clean configure

all: configure
	@cmake --build $(BUILD) -j $(JOBS)

configure:
	@if [ -n "$(CMAKE_FLAGS)" ] || [ ! -f $(BUILD)/cmake_install.cmake ]; then \
	    $(CMAKE) -S . -B $(BUILD) $(CMAKE_FLAGS); fi

demo:
	@scripts/install-packages packages/build.txt
	@$(MAKE) all
	@examples/demo/run $(BUILD)

# A change of compiler empties the cache, and the options just given with it.
define CONFIGURE_WITH_TESTS
@$(CMAKE) -S . -B $(1) -DHARRIER_TESTS=ON $(CMAKE_FLAGS)
@grep -q HARRIER_TESTS:BOOL=ON $(1)/CMakeCache.txt || \
    $(CMAKE) -S . -B $(1) -DHARRIER_TESTS=ON $(CMAKE_FLAGS)
endef

# Tests sleep for a third of their time, so two run for each of JOBS.
test:
	@scripts/install-packages packages/build.txt packages/test*.txt
	$(call CONFIGURE_WITH_TESTS,$(BUILD))
	@cmake --build $(BUILD) -j $(JOBS)
	@rm -rf $(BUILD)/tests/built
	@ctest --no-tests=error --test-dir $(BUILD) -j $$((2 * $(JOBS))) --output-on-failure

lint:
	@scripts/install-packages packages/*.txt
	$(call CONFIGURE_WITH_TESTS,build)
	@scripts/lint

# It takes over an hour on two cores; BENCH_FLAGS=--quick takes two minutes.
bench:
	@scripts/install-packages packages/build.txt packages/test*.txt
	@$(MAKE) all
	@HARRIER=$(BUILD)/harrier python3 -B bench/race/race.py $(BENCH_FLAGS)

clean:
	rm -rf $(BUILD)

-include cmake/*.mk examples/*/*.mk
