# Every target sets up what it needs in .venv. The machine needs only Python 3.10 or later, and make.

VENV ?= .venv
ARCH ?= aarch64
FUZZ_SECONDS ?= 30
# The app's tests wait a good deal, so three workers keep two cores busy.
TEST_WORKERS ?= 3

IS_NEW_ENOUGH = -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null
# On many NPU hosts python3 is older than 3.10, with a newer one installed beside it.
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python3.10; do \
	$$name $(IS_NEW_ENOUGH) && echo $$name && break; done)

BIN = $(VENV)/bin
# Building Z3 takes a compiler and a long time, so it is better to fail at once.
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --only-binary z3-solver
# written_projects takes minutes, so it runs only when named.
BENCHMARKS ?= $(filter-out written_projects,$(basename $(notdir $(shell grep -l __main__ benchmarks/*.py))))

# CANN's set_env.sh puts its own packages on this path, where they would shadow those of the environment.
unexport PYTHONPATH

.PHONY: help run test lint fuzz bench bundle check-install check-aarch64 clean

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-14s %s\n", $$1, $$2 }'

run: $(VENV)/.has-app ## Start the app, or run a command: make run ARGS="probe"
	@$(BIN)/tiling-tui $(ARGS)

test: $(VENV)/.has-test ## Run the tests, or some: make test ARGS="tests/probe"
	$(BIN)/python -m pytest --numprocesses $(TEST_WORKERS) --dist worksteal $(ARGS)

lint: $(VENV)/.has-lint ## Run ruff on everything and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: $(VENV)/.has-app ## Fuzz each reader for FUZZ_SECONDS, or some: make fuzz ARGS="elf"
	$(BIN)/python -m tests.fuzz.runner --seconds $(FUZZ_SECONDS) $(ARGS)

bench: $(VENV)/.has-test ## Run the benchmarks, or some: make bench BENCHMARKS="matmul"
	@echo '| what | measured | target |'; echo '|---|---|---|'
	@for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

bundle: $(VENV)/.has-app ## Build an offline bundle of wheels in dist/, for ARCH (aarch64 or x86_64)
	$(INSTALL) "packaging>=23.2"
	$(BIN)/python scripts/build_bundle.py $(ARCH)

check-install: $(VENV)/.has-app ## Run every command from a built wheel and from a git install
	bash scripts/check_install.sh $(BIN)/python

check-aarch64: override ARCH = aarch64
check-aarch64: bundle ## Install the aarch64 bundle under emulation, and run it
	bash scripts/check_aarch64.sh dist/tiling-tui-aarch64.tar.gz

clean: ## Remove the environment and everything that was built
	rm -rf $(VENV) build dist .mypy_cache .pytest_cache .ruff_cache

$(VENV)/.has-pip:
	@"$(PYTHON)" $(IS_NEW_ENOUGH) || { echo "Python 3.10 or later is needed. Name one: make PYTHON=/path/to/python" >&2; exit 1; }
	"$(PYTHON)" scripts/make_venv.py $(VENV)
	@touch $@

# An editable install has no bytecode, and under PYTHONDONTWRITEBYTECODE every start would compile it again.
$(VENV)/.has-app: pyproject.toml $(VENV)/.has-pip
	$(INSTALL) --editable .
	@$(BIN)/python -m compileall -q tiling_tui
	@touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: $(VENV)/.has-app
	$(INSTALL) --editable '.[$*]'
	@touch $@
