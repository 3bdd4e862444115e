PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip
# `run` needs only the product. The other targets need the development tools too.
PRODUCT := .venv/product.stamp
TOOLS := .venv/tools.stamp

.PHONY: run demo open install test quick lint e2e e2e-compose browsers conformance slow soak bench eval docs pins wheels

run: $(PRODUCT)
	$(BIN)/dayloom up

demo: $(PRODUCT)
	$(BIN)/dayloom up --demo

open: $(PRODUCT)
	$(BIN)/dayloom open

install: $(PRODUCT)

# More workers than two cores, since many tests wait for other processes. tests/conftest.py orders the files.
test: lint
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder -m "not slow"

slow: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 -m slow

quick: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 -k "not postgres" $(addprefix tests/,time wording contract tasks calendar notes test_docs.py)

# One folder of tests, such as `make test-tasks`.
test-%: $(TOOLS)
	$(BIN)/pytest tests/$* -k "not postgres"

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

e2e: $(TOOLS)
	$(BIN)/pytest tests/e2e

e2e-compose: $(TOOLS)
	$(BIN)/pytest tests/e2e/test_whole_system.py tests/e2e/test_compose.py --compose

browsers: $(TOOLS)
	$(PIP) install --quiet --constraint constraints.txt --editable '.[browsers]'
	$(BIN)/pytest tests/browsers/axe.py tests/browsers/firefox.py

conformance: $(TOOLS)
	$(BIN)/python -m tests.conformance

soak: $(TOOLS)
	$(BIN)/python -m tests.soak $(ARGS)

bench: $(TOOLS)
	$(BIN)/python -m benchmarks $(ARGS)

eval: $(TOOLS)
	$(BIN)/python -m benchmarks.evaluation $(ARGS)

docs: $(TOOLS)
	$(BIN)/python -m docs.tool_reference

# Versions that are pinned already stay. ARGS='--upgrade-package NAME' raises one.
COMPILE = $(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 $(ARGS)
pins: $(TOOLS)
	$(COMPILE) requirements.in -o requirements.txt
	$(COMPILE) --all-extras pyproject.toml -o constraints.txt

wheels: $(TOOLS)
	$(BIN)/python -m tests.wheels

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Dayloom needs Python 3.11 to 3.14: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(PRODUCT): pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	$(PIP) install --quiet --constraint constraints.txt --editable .
	touch $@

$(TOOLS): pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	$(PIP) install --quiet --constraint constraints.txt --editable '.[dev,postgres]'
	touch $@ $(PRODUCT)
