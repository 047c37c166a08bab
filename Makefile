PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
export MIEN_MODELS ?= $(CURDIR)/models

.PHONY: demo test test-boards test-containers test-interop test-models lint stubs benchmarks

demo: .venv/installed
	$(BIN)/python -m examples.demo

test: lint test-models
	$(BIN)/python -m compileall -q shared services  # the tests start hundreds of processes
	MIEN_TEST_DATA=$(DATA) $(BIN)/pytest --numprocesses 2 --dist loadgroup

test-boards test-containers test-interop: test-%: test-models
	$(BIN)/pytest tests/$*

test-boards: build/arm64/usr/lib/python3/dist-packages/mien

build/arm64/usr/lib/python3/dist-packages/mien: pyproject.toml
	tests/boards/make-root.sh build/arm64

test-models: .venv/installed
	$(BIN)/python scripts/fetch_test_models.py

stubs: .venv/installed
	$(BIN)/python scripts/generate_stubs.py

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	for name in video photos accuracy search memory expression tracking mtcnn fnet siamese embedders edge stack scaling console cameras soak; do \
		$(BIN)/python -m benchmarks.$$name $(DATA) || exit; \
	done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
