PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
export MIEN_MODELS ?= $(CURDIR)/models

.PHONY: demo test lint benchmarks

demo: .venv/installed
	$(BIN)/python -m examples.demo

test: lint
	$(BIN)/python scripts/fetch_test_models.py
	MIEN_TEST_DATA=$(DATA) $(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	for name in video photos accuracy search memory; do \
		$(BIN)/python -m benchmarks.$$name $(DATA) || exit; \
	done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
