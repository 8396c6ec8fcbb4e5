PYTHON ?= python3
BIN := .venv/bin
MYPY := $(BIN)/mypy --config-file typecheck.ini
SHADOWED := $(patsubst %.pyi,%.py,$(wildcard tftypes/_types/*.pyi))

# Tests and benchmarks start many processes, and each would compile everything that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-slow bench docs api

demo: .venv-demo/installed
	.venv-demo/bin/python examples/classifier/demo.py
	.venv-demo/bin/python examples/attention/demo.py

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(MYPY)
	$(MYPY) --follow-imports=silent --cache-dir .mypy_cache/shadowed $(SHADOWED)
	$(BIN)/lint-imports

test-slow: .venv/corpus-installed
	$(BIN)/pytest -m slow -n 2 -rsP

# BENCHMARKS="checking lite" measures only those.
bench: .venv/installed
	$(BIN)/python -m benchmarks.report $(BENCHMARKS)

docs: .venv/installed
	$(BIN)/mkdocs build --strict

# Rewrites the record of the public API. Read the diff: a program that follows the manual must keep working.
api: .venv/installed
	$(BIN)/python -m tests.api.surface > tests/api/record.txt

# Compiling all of TensorFlow and torch would take minutes; Python compiles what the tests import.
.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv/corpus-installed: .venv/installed requirements-corpus.txt
	$(BIN)/pip install --quiet --no-compile --constraint requirements.txt --requirement requirements-corpus.txt
	touch $@

.venv-demo/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --constraint requirements.txt --editable ".[numpy,check]"
	touch $@
