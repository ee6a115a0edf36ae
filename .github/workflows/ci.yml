name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  xtask:
    name: ${{ matrix.task }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest]
        task: [lint, test, install-check]
        include:
          - { os: macos-latest, task: test }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - if: matrix.task == 'lint'
        uses: taiki-e/install-action@v2
        with:
          tool: cargo-deny@0.19.0
      - run: cargo xtask ${{ matrix.task }}

  windows:
    name: build on windows-latest
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 run --locked -- solve riverswim
