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
    timeout-minutes: 60
    # The scripts in .ci install Debian 12's packages: Ubuntu's Chromium is a snap, and its Catch2 is another major
    # version. The tests of Slurm and of isolation need root, and those of the sandbox need to make namespaces.
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Prepare the container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends procps python3-pip python3-venv
          rustup component add clippy rustfmt
          # Ubuntu's kernel keeps user namespaces from ordinary users, and one test runs the sandbox as such a user.
          sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      # Debian's Node.js and Go are older than those that the tests are run with.
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      # It installs llama-server and Python 3.14.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The oldest Python that the wheel allows.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.9"
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
          pip install 'maturin>=1.8,<2'
          maturin build --release --out "$RUNNER_TEMP/wheels"
      - name: Install it outside the checkout, and test the command and the package
        working-directory: ${{ runner.temp }}
        run: |
          python -m venv venv
          venv/bin/pip install wheels/*.whl
          venv/bin/assayist --version
          venv/bin/ty --version
          venv/bin/assayist suite verify starter
          venv/bin/python -m unittest discover --start-directory "$GITHUB_WORKSPACE/python/tests"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: ${{ runner.temp }}/wheels/*.whl
          if-no-files-found: error
