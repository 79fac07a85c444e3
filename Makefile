PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo test lint bench faults install constraints

demo: install
	@exec $(BIN)/hitl demo --port $(PORT)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m tests.bench $(ARGS)

faults: install
	$(BIN)/python -m tests.faults $(ARGS)

install: .venv/installed
	@$(BIN)/python -I hitl_site/database/keeper.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# Pins what is installed, after a dependency was added or upgraded.
constraints:
	$(BIN)/pip freeze --exclude-editable --exclude uv --exclude py-spy > constraints.txt
