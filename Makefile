PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/installed

.PHONY: venv demo test lint format test-packaging test-standalone test-connect test-spark35 benchmark

venv: $(VENV)

$(VENV): setup.cfg
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[spark,dev]"
	touch $@

demo: $(VENV)
	$(BIN)/matchlake demo

test: $(VENV)
	$(BIN)/pytest $(ARGS)

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# The slower checks. docs/contributing.md says what each proves.

test-packaging: $(VENV)
	$(BIN)/pytest tests/slow $(ARGS)

test-standalone: $(VENV)
	$(BIN)/pytest tests/platforms/test_standalone.py $(ARGS)

test-connect: $(VENV) .venv-connect/installed
	$(BIN)/pytest tests/platforms/test_connect.py $(ARGS)

test-spark35: .venv-spark35/installed
	.venv-spark35/bin/pytest $(ARGS)

benchmark: $(VENV)
	$(BIN)/python -m benchmarks $(ARGS)

.venv-spark35/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".[spark35,dev]"
	touch $@

# A thin client: no JVM, no JARs and no GraphFrames.
.venv-connect/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable . "pyspark-client>=4.1.2,<4.2"
	touch $@
