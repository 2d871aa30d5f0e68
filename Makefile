PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/installed
# All that the demo needs: it spares a first visitor the download of Spark.
EMBEDDED := .venv/installed-embedded

.PHONY: venv demo test lint format test-long test-packaging test-standalone test-connect test-s3 test-spark test-spark35 benchmark

venv: $(VENV)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(EMBEDDED): setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[embedded]"
	$(BIN)/python -m compileall -q matching
	touch $@

# Second, so that the whole of pyspark takes the place of its client.
$(VENV): $(EMBEDDED)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[spark,dev]"
	touch $@

demo: $(EMBEDDED)
	$(BIN)/matchlake demo

test: $(VENV)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not long" $(ARGS)

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# The slower checks. docs/contributing.md says what each proves.

test-long: $(VENV)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m long $(ARGS)

test-packaging: $(VENV)
	$(BIN)/pytest tests/slow $(ARGS)

test-standalone: $(VENV)
	$(BIN)/pytest tests/platforms/test_standalone.py $(ARGS)

test-connect: $(VENV) .venv-connect/installed
	$(BIN)/pytest tests/platforms/test_connect.py $(ARGS)

test-s3: $(VENV) .seaweedfs/bin/weed
	PATH="$(CURDIR)/.seaweedfs/bin:$$PATH" $(BIN)/pytest tests/platforms/test_s3.py $(ARGS)

test-spark: $(VENV)
	MATCHLAKE_ENGINE=spark $(BIN)/pytest $(ARGS)

test-spark35: .venv-spark35/installed
	MATCHLAKE_ENGINE=spark .venv-spark35/bin/pytest $(ARGS)

benchmark: $(VENV)
	$(BIN)/python -m benchmarks $(ARGS)

# An S3 server. The tests start it on loopback.
.seaweedfs/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.seaweedfs --channel conda-forge seaweedfs

.venv-spark35/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".[spark35,dev]"
	touch $@

# A thin client: no JVM, no JARs and no GraphFrames.
.venv-connect/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable . "pyspark-client>=4.1.2,<4.2"
	touch $@
