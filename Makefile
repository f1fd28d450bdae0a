PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)

.PHONY: run test lint wheel-check app

run: .venv/installed
	$(BIN)/mailassist --demo

test: .venv/installed-dev
	$(BIN)/pytest -rs -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/installed-dev
	$(BIN)/python packaging/check_wheel.py

# In an environment of its own, so that no development tool is bundled.
app:
	$(PYTHON) -m venv build/venv
	build/venv/$(SCRIPTS)/python -m pip install -e ".[packaging]"
	build/venv/$(SCRIPTS)/python packaging/build.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/installed
