PYTHON ?= python3
BIN := .venv/bin
GPU := $(shell command -v nvidia-smi > /dev/null 2>&1 && echo gpu)
# For .venv/has-X: [X,gpu], [X], [gpu] or nothing. The app itself needs no extra.
EXTRAS = $(shell echo $(filter-out app,$*) $(GPU) | tr ' ' , | sed '/./s/.*/[&]/')

# The longest first, so that both cores stay busy to the end.
PARTS := test-pages test-on-jax test-on-tensorflow test-commands test-background test-the-rest
COMMANDS := $(addprefix tests/test_,commands.py sweep_commands.py predicting.py)
BACKGROUND := $(addprefix tests/test_,cluster.py kills.py jobs.py)
# JAX is slow to compile, so it gets what depends most on the backend. For all: ON_JAX=tests/engine
ON_JAX ?= $(patsubst %,tests/engine/test_%.py,layer_contract loop tasks gates)

.PHONY: run test $(PARTS) benchmark format pins

run: .venv/has-app
	$(BIN)/layerlab ui

test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache > .venv/imports.log || (cat .venv/imports.log; false)
	$(MAKE) -j2 $(PARTS)

test-on-jax:
	KERAS_BACKEND=jax $(BIN)/pytest -q $(ON_JAX)

test-on-tensorflow:
	KERAS_BACKEND=tensorflow $(BIN)/pytest -q tests/engine

test-pages:
	$(BIN)/pytest -q tests/pages

test-commands:
	$(BIN)/pytest -q $(COMMANDS)

test-background:
	$(BIN)/pytest -q $(BACKGROUND)

test-the-rest:
	$(BIN)/pytest -q $(addprefix --ignore=,tests/engine tests/pages $(COMMANDS) $(BACKGROUND))

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks $(ONLY)

format: .venv/has-test
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/python -m lab.reference > docs/settings.md

# After changing a dependency in pyproject.toml. Needs uv.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "LayerLab needs Python 3.11 or later. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# pip compiles the libraries' bytecode; without it, importing Keras takes four times as long.
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.$(EXTRAS)'
	$(BIN)/python -m compileall -q lab dashboard
	touch $@
