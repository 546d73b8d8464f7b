# An advisory can appear on any day, so this also runs without a change.
name: Advisories

on:
  schedule:
    - cron: "17 5 * * *"
  pull_request:
    paths: [Cargo.lock, deny.toml]
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  crates:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/rust
      - run: make advisories
