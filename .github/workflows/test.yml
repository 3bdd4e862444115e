name: Test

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
  # The linters, the check of the wheels, and the tests with PostgreSQL, Chromium and Cyrus.
  everything:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run

  # Dayloom as a person installs it, and the tests that need no other program.
  systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04-arm, python: "3.14" }
          - { system: macos-15, python: "3.14" }
          - { system: macos-15-intel, python: "3.12" }
          - { system: windows-2025, python: "3.11" }
          - { system: windows-2025, python: "3.13" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: uvx --from . dayloom --version
      - run: uv venv
      - run: uv pip install --constraint constraints.txt --editable ".[dev,postgres]"
      # With CI set, a test whose program is missing would fail where it should skip.
      - run: CI='' uv run --no-project pytest --numprocesses 3 --dist loadfile -m "not slow" -k "not postgres"
