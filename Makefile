SCRIPTS := e2e/scripts
TARGET := $(or $(CARGO_TARGET_DIR),target)
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: help build tools demo shell test lint bench

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

build:
	cargo build --workspace --locked

tools:
	@$(SCRIPTS)/fetch-tools curl openssl ip haproxy etcd kube-apiserver kubectl

demo: tools build ## Show a route being added, served and moved
	@$(SCRIPTS)/sandbox $(SCRIPTS)/demo $(TARGET)/debug

shell: tools build ## The demo, and then a shell with kubectl beside it
	@$(SCRIPTS)/sandbox $(SCRIPTS)/demo $(TARGET)/debug --shell

# The end-to-end tests mostly wait, so more of them run at once than there are cores.
test: tools build ## Run unit and end-to-end tests; ONLY=word picks tests by name
	cargo test --workspace --locked --lib --bins -- $(ONLY)
	$(SCRIPTS)/sandbox cargo test --workspace --frozen --test e2e -- --test-threads 6 $(ONLY)

lint: ## Check formatting, clippy and the shell scripts
	@$(SCRIPTS)/fetch-tools shellcheck
	cargo fmt --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run $(SCRIPTS)/*

bench: tools ## Measure how soon a new Ingress is served; ROUTES=5000
	cargo build --workspace --locked --release
	$(SCRIPTS)/sandbox $(TARGET)/release/propagation $(or $(ROUTES),5000)
