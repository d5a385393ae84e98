.PHONY: build install example test test-spark lint lint-python real-model schemas faults bench fuzz

# Where `make example` keeps its audits, away from your own.
EXAMPLE_HOME := target/example-home
PYTHON_FILES := $(wildcard examples/*.py scripts/*/*.py tests/*/*.py)

build:
	cargo build --release --locked

install:
	cargo install --locked --path .

example: build
	target/release/assize run --home $(EXAMPLE_HOME) examples/transcripts

test:
	cargo test --workspace --locked

# Needs Java 17 or later. Unless spark-submit is on the PATH, it installs PySpark (500 MB) below target/.
test-spark:
	cargo build --workspace --locked
	command -v spark-submit || { python3 -m venv target/spark && target/spark/bin/pip install -q 'pyspark>=4,<5'; }
	PATH="$(CURDIR)/target/debug:$(CURDIR)/target/spark/bin:$$PATH"; python3 -B tests/spark/test_job.py

lint:
	cargo fmt --all --check
	cargo check --workspace --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings

# Needs ruff and mypy.
lint-python:
	ruff check --no-cache --line-length 120 $(PYTHON_FILES)
	ruff format --no-cache --line-length 120 --check $(PYTHON_FILES)
	mypy --strict --ignore-missing-imports --cache-dir target/mypy $(PYTHON_FILES)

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

# make bench [TRANSCRIPTS=DIR] [REPO=DIR] [ONLY="first tenfold many long packs claims"]
bench:
	TRANSCRIPTS="$(TRANSCRIPTS)" REPO="$(REPO)" ONLY="$(ONLY)" cargo bench --locked --bench pipeline

# make fuzz [BUDGET=SECONDS] [TARGETS="readers shell"]. Needs a C++ compiler.
fuzz:
	fuzz/run $(or $(BUDGET),600) $(TARGETS)
