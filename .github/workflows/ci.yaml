name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests install Debian's packages, Chromium among them.
    container: rust:1.95-bookworm
    timeout-minutes: 120
    env:
      CARGO_TARGET_DIR: /var/cache/lexdrift/target
      XDG_CACHE_HOME: /var/cache/lexdrift
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /var/cache/lexdrift
          key: ci-${{ hashFiles('Cargo.lock') }}
          restore-keys: ci-
      # The container's user does not own the checkout.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run
