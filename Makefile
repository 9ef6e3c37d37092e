PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint lint-browser

# Opens the demo. Pass options like this: make run ARGS="germany --port 8060"
run: .venv/installed
	$(BIN)/atlas demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The browser's code. Only this needs Node.
lint-browser:
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings
	npx --yes --package typescript@7.1.2 tsc

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
