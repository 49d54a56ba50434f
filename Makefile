SHELL := bash
PYTHON ?= python3
PYTHONS ?= $(PYTHON)
BIN := .venv/bin
OLDEST := .venv-oldest/bin
# Most of the tests' time is compiling, which takes one core.
SPREAD := --numprocesses 2 --dist loadfile
# glibc then overwrites what is freed, so that reading it gives wrong values.
CHECKED := NUMBA_BOUNDSCHECK=1 GLIBC_TUNABLES=glibc.malloc.perturb=165:glibc.malloc.tcache_count=0
# A test that fails only now and then must leave its output, so a later run takes another name.
LOG = build/logs/$@-$$(date +%Y%m%d-%H%M%S).log
logged = @mkdir -p build/logs; log=$(LOG); set -o pipefail; $(1) 2>&1 | tee -i $$log \
	|| { status=$$?; echo "The whole output is in $$log" >&2; exit $$status; }

.DEFAULT_GOAL := help
.PHONY: help demo reproduce test test-oldest test-bounds test-portable test-cuda test-gpu
.PHONY: test-package lint format docs bench bench-avx2 bench-gpu sample

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 16

demo: .venv/installed ## Study a real match, from its raw files to reports in build/demo
	$(BIN)/stck demo -o build/demo

reproduce: .venv/installed ## Repeat the convolution paper's experiments, into build/reproduce
	$(BIN)/python -m benchmarks.reproduce build/reproduce

test: .venv/installed ## Run the tests but for slow variants; those on real data need STCK_DATA
	$(call logged,$(BIN)/pytest $(SPREAD) -m "not thorough")

test-oldest: .venv-oldest/installed ## Run them all on the oldest versions allowed, with scikit-learn-extra
	$(OLDEST)/python -c "import sklearn_extra.cluster"
	$(call logged,$(OLDEST)/pytest $(SPREAD))

test-bounds: .venv/installed ## Run them all with every compiled index checked, and freed memory spoiled
	$(call logged,$(CHECKED) $(BIN)/pytest $(SPREAD))

test-portable: .venv/installed ## Run the loops' tests without AVX, and with those checks
	$(call logged,NUMBA_CPU_NAME=generic $(CHECKED) $(BIN)/pytest $(SPREAD) tests/engine tests/measures tests/learners/test_stream.py)

test-package: .venv/installed ## Install the wheel, the source and a git URL elsewhere, on each of PYTHONS
	STCK_PYTHONS="$(PYTHONS)" $(BIN)/pytest tests/package/test_installing.py

test-cuda: .venv/cuda ## Without a GPU, simulate the CUDA loops and compile them to PTX
	$(BIN)/python -c "import numba_cuda"
	$(BIN)/pytest tests/cuda/test_without_gpu.py

test-gpu: ## Check the CUDA loops on a GPU, with the packages that python3 already has
	$(PYTHON) -m pytest --noconftest tests/cuda/on_gpu.py

lint: .venv/docs ## Check style, types, the direction of imports and the public docstrings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m docs.check_docstrings

docs: .venv/docs ## Build the manual and the reference as a site, in build/docs
	rm -rf build/docs
	$(BIN)/python -m docs.make_site build/docs

format: .venv/installed ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/peers ## Time stck beside its peers, and compare the ratios with their targets
	$(BIN)/pytest benchmarks --benchmark-quiet

bench-avx2: .venv/peers ## The same, with Numba held to 256-bit vectors
	NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES= $(MAKE) bench

bench-gpu: ## Time the CUDA loops beside PyTorch and the CPU, likewise
	$(PYTHON) -m pytest benchmarks/on_gpu.py

sample: .venv/installed ## Generate data/plays.csv again
	$(BIN)/python data/generate.py data/plays.csv

.venv/installed: pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements/dev.txt -e ".[all]"
	@touch $@

.venv/peers: .venv/installed requirements/bench.txt
	$(BIN)/python -m pip install --quiet -r requirements/bench.txt
	@touch $@

.venv/docs: .venv/installed requirements/docs.txt
	$(BIN)/python -m pip install --quiet -r requirements/docs.txt
	@touch $@

.venv/cuda: .venv/installed requirements/cuda.txt
	$(BIN)/python -m pip install --quiet -r requirements/cuda.txt
	@touch $@

.venv-oldest/installed: pyproject.toml requirements/oldest.txt
	$(PYTHON) -m venv .venv-oldest
	$(OLDEST)/python -m pip install --quiet -r requirements/oldest.txt -e ".[all,sklearn-extra]"
	@touch $@
