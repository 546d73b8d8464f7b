# The part of .ci/run that a stock runner can do. The cluster test needs Debian 12 with cgroup v1.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: make lint fuzz-build

  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - name: Prepare the machine as docs/development.md says
        run: |
          sudo apt-get update
          sudo apt-get install --yes build-essential curl git golang-go libssl-dev libpcre2-dev liblua5.4-dev
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make demo
      - run: make test

  subcommands-on-macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: cargo install --locked --debug --path crates/hawser
      - run: hawser check -f e2e/tests/e2e/applications/manifests/rewrite.yaml
      - run: hawser render -f e2e/tests/e2e/applications/manifests/rewrite.yaml
