.PHONY: build install example test lint schemas bench

# Where `make example` keeps its audits, away from your own.
EXAMPLE_HOME := target/example-home

build:
	cargo build --release --locked

install:
	cargo install --locked --path .

example: build
	target/release/assize run --home $(EXAMPLE_HOME) examples/transcripts

test:
	cargo test --workspace --locked

lint:
	cargo fmt --all --check
	cargo check --workspace --locked
	cargo clippy --workspace --all-targets --locked -- -D warnings

schemas:
	rm -f schemas/*.json
	WRITE_SCHEMAS=1 cargo test --workspace --locked the_schemas_are_not_stale

# make bench [TRANSCRIPTS=DIR] [REPO=DIR]
bench:
	TRANSCRIPTS="$(TRANSCRIPTS)" REPO="$(REPO)" cargo bench --locked --bench pipeline
