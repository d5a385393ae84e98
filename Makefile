.PHONY: build install dist example test test-python test-install test-spark lint lint-python lint-scripts real-model schemas \
	faults bench fuzz

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
# Where `make example` keeps its audits, away from your own.
EXAMPLE_HOME := $(TARGET)/example-home
PYTHON := $(TARGET)/python/bin
PYTHON_FILES := $(wildcard examples/*.py scripts/*/*.py tests/*/*.py) python/src

build:
	cargo build --release --locked

install:
	cargo install --locked --path .

dist: build
	@scripts/dist/archive $(TARGET)/release $(TARGET)/dist

example: build
	$(TARGET)/release/assize run --home $(EXAMPLE_HOME) examples/transcripts

# Tests that need Chromium's chromedriver, Go or strace are skipped without them.
test:
	cargo test --workspace --locked

# The package with its frameworks, the MCP client, schemathesis, ruff and mypy (1 GB).
$(PYTHON)/pytest: python/pyproject.toml
	python3 -m venv $(TARGET)/python
	$(PYTHON)/pip install -q uv
	$(PYTHON)/uv pip install -q -p $(TARGET)/python -e python --group python/pyproject.toml:dev
	touch $@

# make test-python [EXAMPLES=N] [PHASES=coverage,fuzzing,stateful] sets how hard schemathesis tries.
test-python: $(PYTHON)/pytest
	cargo test --workspace --locked --no-run
	PATH="$(TARGET)/debug:$$PATH" $(PYTHON)/pytest -q python

test-install:
	scripts/dist/prove

# Needs Java 17 or later. Unless spark-submit is on the PATH, it installs PySpark (500 MB) below target/.
test-spark:
	cargo build --workspace --locked
	command -v spark-submit || { python3 -m venv target/spark && target/spark/bin/pip install -q 'pyspark>=4,<5'; }
	PATH="$(CURDIR)/target/debug:$(CURDIR)/target/spark/bin:$$PATH"; python3 -B tests/spark/test_job.py

lint:
	cargo fmt --all --check
	cargo check --workspace --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings

# To read the frameworks' own types would take mypy a minute.
lint-python: $(PYTHON)/pytest
	$(PYTHON)/ruff check --no-cache --line-length 120 $(PYTHON_FILES) python/tests
	$(PYTHON)/ruff format --no-cache --line-length 120 --check $(PYTHON_FILES) python/tests
	$(PYTHON)/mypy --strict --no-site-packages --ignore-missing-imports --allow-subclassing-any \
		--cache-dir $(TARGET)/mypy $(PYTHON_FILES)

# Needs shellcheck and actionlint.
lint-scripts:
	shellcheck .ci/run scripts/action/* scripts/dist/*
	scripts/action/lint

# make real-model [TRANSCRIPTS=DIR] [REPO=DIR] [CASES=N] [CONTEXT=TOKENS] [THREADS=N]
real-model:
	cargo build --locked
	TRANSCRIPTS="$(or $(TRANSCRIPTS),examples/transcripts)" REPO="$(REPO)" CASES=$(or $(CASES),10) \
		scripts/real-model/run target/debug/assize target/real-model

schemas:
	rm -f schemas/*.json
	WRITE_SCHEMAS=1 cargo test --workspace --locked the_schemas_are_not_stale

# make faults [ROUNDS=N] [SEED=N]: every single fault in turn, then random rounds. Needs strace.
faults:
	CI=1 FAULTS_IN_TURN=1 FAULT_ROUNDS=$(or $(ROUNDS),1000) FAULT_SEED=$(or $(SEED),1) \
		cargo test --workspace --locked --test integration faults::

# make bench [TRANSCRIPTS=DIR] [REPO=DIR] [ONLY="first tenfold many long packs claims pages decisions"]
bench:
	TRANSCRIPTS="$(TRANSCRIPTS)" REPO="$(REPO)" ONLY="$(ONLY)" cargo bench --locked --bench pipeline

# make fuzz [BUDGET=SECONDS] [TARGETS="readers shell"]. Needs a C++ compiler.
fuzz:
	fuzz/run $(or $(BUDGET),600) $(TARGETS)
