# Short commands for a fresh machine, which install what they need. All else is plain CMake.

BUILD ?= build
PREFIX ?= /usr/local
FILE ?= README.md
# Through the environment, so that no character in the name means anything to make or the shell.
override export DEMO_FILE := $(value FILE)
unexport FILE

.PHONY: all demo example test test-slow product reference install package bench lint format clean configure

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/install-packages $(PACKAGES)
	@cmake -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

demo: configure
	@cmake --build $(BUILD) --target entropy ccuda_static
	@$(BUILD)/example/entropy "$$DEMO_FILE"

# The CPU forms of the math libraries, and what some examples read their files with.
LIBRARIES = libopenblas-dev liblapacke-dev libfftw3-dev libstb-dev libjansson-dev libpcre2-dev
EXAMPLES = $(patsubst examples/%/main.c,%,$(wildcard examples/*/main.c))

# make example NAME=gemm_ladder ARGS=512. Most need none of the libraries, so it goes on without them.
example:
	@$(if $(filter $(EXAMPLES),$(NAME)),,echo "NAME must be one of: $(sort $(EXAMPLES))" >&2; exit 2)
	@scripts/install-packages $(LIBRARIES) || true
	@$(MAKE) --no-print-directory configure
	@cmake --build $(BUILD) --target $(NAME)
	@$(BUILD)/example/$(NAME) $(ARGS)

# MPI for the tests of several processes, and the tools that tests drive.
test test-slow: PACKAGES = $(LIBRARIES) libopenmpi-dev openmpi-bin gdb git file doxygen
test: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc) --label-exclude slow
	@echo "skipped: the slow tests, which make test-slow runs"

test-slow: override CMAKE_FLAGS += '-DCCUDA_CONFORMANCE_SMS=52;80;90'
test-slow: all
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc) --label-regex 'slow|conformance'

product: configure
	cmake --build $(BUILD) --target ccuda ccuda_static ccuda_cli \
	  $$(command -v doxygen >/dev/null && echo reference)

reference: PACKAGES = doxygen
reference: configure
	cmake --build $(BUILD) --target reference
	@echo "Open $(BUILD)/reference/html/index.html"

install: product
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package: PACKAGES = dpkg-dev file doxygen
package: product
	cd $(BUILD) && cpack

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
