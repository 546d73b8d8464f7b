SCRIPTS := e2e/scripts
TARGET := $(or $(CARGO_TARGET_DIR),target)
export PATH := $(CURDIR)/.tools/bin:$(PATH)

DIST := dist
PROFILE := release
COMMIT = $(or $(HAWSER_COMMIT),$(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null))

IMAGE ?= localhost/hawser:dev
# A docker client is of no use without its daemon.
ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || command -v podman || command -v buildah)
engine = $(or $(ENGINE),$(error found no running docker, podman or buildah; name one with ENGINE=))

.PHONY: help build tools demo shell test test-install test-cluster conformance lint advisories release bench soak fuzz fuzz-build image push dist publish manifests docs snapshots

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

build:
	cargo build --workspace --locked

# The demo does without these.
test: MORE_TOOLS := helm prometheus promtool
tools:
	@$(SCRIPTS)/fetch-tools curl openssl ip haproxy etcd kube-apiserver kubectl $(MORE_TOOLS)

demo: tools build ## Show a route being added, served and moved
	@$(SCRIPTS)/sandbox $(SCRIPTS)/demo $(TARGET)/debug

shell: tools build ## The demo, and then a shell with kubectl beside it
	@$(SCRIPTS)/sandbox $(SCRIPTS)/demo $(TARGET)/debug --shell

# The cases of all annotations share one test, which picks among them by this variable.
ifneq ($(filter annotation:%,$(ONLY)),)
export HAWSER_TEST_ANNOTATION := $(ONLY:annotation:%=%)
override ONLY := every_annotation_has_its_effect
endif

test: tools build ## Run unit and end-to-end tests; ONLY=word picks by name, ONLY=annotation:NAME one annotation
	@$(SCRIPTS)/gateway-crds
	cargo test --workspace --locked --lib --bins --test offline -- $(ONLY)
	$(SCRIPTS)/test-e2e $(ONLY)

test-install: tools build ## Install from git and from packages, and serve traffic with each
	$(SCRIPTS)/test-install $(TARGET)

test-cluster: build ## Test the image, chart and manifests with real pods; ONLY=word, CLUSTER=kubeconfig
	@$(SCRIPTS)/fetch-tools openssl haproxy kubectl helm helm3
	@$(SCRIPTS)/gateway-crds
	$(SCRIPTS)/test-cluster $(or $(CLUSTER),own) $(TARGET) $(ONLY)

conformance: tools build ## Run Gateway API's conformance suite; ONLY=TestName,..., PATIENCE=seconds
	$(SCRIPTS)/conformance $(TARGET)/debug $(if $(ONLY),--only=$(ONLY)) $(if $(PATIENCE),--patience=$(PATIENCE))

# go.mod selects the Go toolchain, and gofmt must be that toolchain's.
lint: export GOTOOLCHAIN := auto
lint: ## Check formatting, clippy, go vet, scripts, workflows, licences, and that deploy/ matches the chart
	@$(SCRIPTS)/fetch-tools selene shellcheck kubectl go helm actionlint cargo-deny
	cargo fmt --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cd e2e/conformance && "$$(go env GOROOT)/bin/gofmt" -d . && go vet ./...
	selene templates/gateway.lua
	shellcheck .ci/run $(SCRIPTS)/* packaging/*
	actionlint
	cargo deny --locked check licenses bans sources
	$(SCRIPTS)/manifests --check

# Not a part of lint, since it needs the network and can fail without any change of ours.
advisories: ## Look for crates with a security advisory
	@$(SCRIPTS)/fetch-tools cargo-deny
	cargo deny --locked check advisories

release: tools
	cargo build --workspace --locked --release

bench: release ## Measure Hawser, Traefik and two floors; ROUTES=5000, PARTS=, CHART=file.svg
	@$(SCRIPTS)/fetch-tools traefik h2load
	$(if $(filter instructions,$(PARTS)),@$(SCRIPTS)/fetch-tools valgrind)
	@$(SCRIPTS)/gateway-crds
	$(SCRIPTS)/sandbox $(TARGET)/release/bench $(or $(ROUTES),5000) $(or $(PARTS),hawser traefik throughput status routes connections cliffs neighbour)
	$(if $(PARTS),,$(SCRIPTS)/sandbox $(TARGET)/release/bench $(or $(ROUTES),5000) gateway)

soak: release ## Ten minutes of churn, after which nothing may have grown
	$(SCRIPTS)/sandbox $(TARGET)/release/bench 100 soak

fuzz: ## Fuzz the snippet and value parsers; needs nightly Rust and cargo-fuzz; SECONDS=60
	cd crates/nginx && for target in snippet values; do \
	    cargo +nightly fuzz run --sanitizer none $$target -- -max_total_time=$(or $(SECONDS),60) -dict=fuzz/nginx.dict || exit; done

# With the workspace's lock file, it gets the same versions of crates, most of which are compiled already.
fuzz-build: ## Build the fuzz targets on stable Rust; needs a C++ compiler
	cp Cargo.lock crates/nginx/fuzz
	cargo build --manifest-path crates/nginx/fuzz/Cargo.toml --target-dir $(TARGET) --config profile.dev.debug=false

image: ## Build IMAGE with docker, podman or buildah; ENGINE=, BUILD_FLAGS=
	$(engine) build $(BUILD_FLAGS) --build-arg HAWSER_COMMIT=$(COMMIT) --tag $(IMAGE) .

push: ## Push IMAGE
	$(engine) push $(IMAGE)

dist: ## Write a release to dist/; REGISTRY=registry.example/team, PROFILE=dev, ENGINE=, BUILD_FLAGS=
	@$(SCRIPTS)/fetch-tools helm kubectl jq skopeo syft
	DIST='$(DIST)' REGISTRY='$(or $(REGISTRY),localhost)' TARGET='$(TARGET)' PROFILE='$(PROFILE)' \
	    ENGINE='$(engine)' BUILD_FLAGS='$(BUILD_FLAGS)' HAWSER_COMMIT='$(COMMIT)' packaging/dist

# `make dist publish` keeps its order under -j.
publish: $(filter dist,$(MAKECMDGOALS)) ## Push the image and the chart in dist/ to REGISTRY
	@$(SCRIPTS)/fetch-tools helm jq skopeo
	packaging/publish '$(DIST)' '$(REGISTRY)'

manifests: ## Generate deploy/ from the chart, and copy the version from Cargo.toml
	@$(SCRIPTS)/fetch-tools helm kubectl
	$(SCRIPTS)/manifests

docs: ## Generate the manual's tables of annotations and settings
	WRITE_DOCS=1 cargo test --workspace --locked --lib --bins -- the_manual

# The old ones go first, so that a removed manifest leaves no snapshot behind.
snapshots: ## Rewrite the snapshots of `check` and `render`; review them with git diff
	rm -f crates/hawser/tests/offline/snapshots/expected/*
	INSTA_UPDATE=always cargo test --workspace --locked --test offline -- snapshots::
