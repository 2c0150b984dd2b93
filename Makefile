# Everything is installed in $(VENV). Python edits take effect at once; C++ is rebuilt as needed.
PYTHON ?= python3
VENV ?= .venv
BUILD_OPTIONS ?=

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test test-gpu test-all lint format bench
.PRECIOUS: $(VENV)/.group-%

demo: $(VENV)/.built
	$(BIN)/dissensus evaluate examples/*.jsonl

test: $(VENV)/.built $(VENV)/.group-test
	$(BIN)/python -m pytest $(TESTS)

# Compiles the GPU kernels, and runs the kernel tests on an emulated GPU. It downloads CuPy and NVRTC.
test-gpu: $(VENV)/.built $(VENV)/.group-test-gpu
	$(BIN)/python -m pytest --device emulated -m 'not peer' tests/gpu tests/kernels $(TESTS)

# Adds the extras, with their models, and the peers. The first run downloads gigabytes.
test-all: $(VENV)/.built $(VENV)/.extras $(VENV)/.group-test-all $(VENV)/.group-bench
	$(BIN)/python -m pytest $(TESTS)

lint: $(VENV)/.built $(VENV)/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	find csrc tests -name '*.?pp' -o -name '*.cuh' | xargs $(BIN)/clang-format --dry-run --Werror
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.group-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	find csrc tests -name '*.?pp' -o -name '*.cuh' | xargs $(BIN)/clang-format -i

bench: $(VENV)/.built $(VENV)/.group-test $(VENV)/.group-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m pytest $(TESTS) \
		benchmarks/test_kernels.py

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(INSTALL) --group $*
	touch $@

BUILD := PATH="$(abspath $(BIN)):$$PATH" $(INSTALL) --no-build-isolation \
	--config-settings build-dir=$(VENV)/build $(BUILD_OPTIONS) --editable

$(VENV)/.built: CMakeLists.txt $(shell find csrc -type f) $(VENV)/.group-build
	@echo "Compiling the core; the first time takes a few minutes."
	$(BUILD) .
	touch $@

$(VENV)/.extras: pyproject.toml | $(VENV)/.built
	$(BUILD) '.[dask,finance,llm,math,mcp,plot,semantic,service]'
	touch $@
