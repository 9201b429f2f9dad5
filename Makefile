# The two commands for a fresh machine. Everything else is plain CMake.

BUILD ?= build
FILE ?= README.md
# Through the environment, so that no character in the name means anything to make or the shell.
override export DEMO_FILE := $(value FILE)
unexport FILE

.PHONY: all demo test bench lint format clean configure

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/install-packages $(PACKAGES)
	@cmake -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

demo: configure
	@cmake --build $(BUILD) --target entropy
	@$(BUILD)/example/entropy "$$DEMO_FILE"

# The CPU forms of the math libraries, and the debugger that a test drives.
test: PACKAGES = libopenblas-dev liblapacke-dev libfftw3-dev libopenmpi-dev openmpi-bin gdb
test: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)

bench: CMAKE_FLAGS += -DCCUDA_BUILD_BENCHMARKS=ON
bench: PACKAGES = pocl-opencl-icd ocl-icd-opencl-dev
bench: all
	scripts/gpu-suite pack $(BUILD) $(BUILD)/suite
	for program in $(BUILD)/host-bench/*_bench; do "$$program" || exit; done
	$(BUILD)/suite/gpu-suite run bench

lint: all
	scripts/lint $(BUILD)

format:
	scripts/lint --format

clean:
	rm -rf $(BUILD)
