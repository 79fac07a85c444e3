PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt --editable

.PHONY: demo test lint bench faults install constraints postgres

demo: .venv/installed
	@exec $(BIN)/hitl demo --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m tests.bench $(ARGS)

faults: install
	$(BIN)/python -m tests.faults $(ARGS)

install: .venv/tools
	@$(BIN)/python -m compileall -q hitl_site reviews

postgres:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@$(PYTHON) -I hitl_site/database/keeper.py

.venv/installed: pyproject.toml constraints.txt | postgres
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/tools: .venv/installed
	$(INSTALL) '.[dev]'
	@touch $@

# Pins what is installed, after a dependency was added or upgraded.
constraints:
	$(BIN)/pip freeze --exclude-editable --exclude uv --exclude py-spy > constraints.txt
