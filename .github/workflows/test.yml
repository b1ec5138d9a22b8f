# Tests on both processors, builds the wheels, and measures one on Arm. It publishes nothing.
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The lanes install their software as root, under Debian's package names.
    container:
      image: debian:13
      options: --security-opt seccomp=unconfined # the sanitizers turn off address randomisation
    timeout-minutes: 60
    env:
      # Optional. Without an index that has PyTorch's CPU build, x86-64 takes gigabytes of CUDA.
      PIP_EXTRA_INDEX_URL: ${{ vars.PYTORCH_CPU_INDEX }}
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: make test
        run: |
          chown -R root: . # git refuses to clone another user's checkout
          .ci/run
      - uses: actions/upload-artifact@v5
        if: failure()
        with:
          name: logs-${{ matrix.runner }}
          path: build/logs

  wheels:
    runs-on: ubuntu-24.04
    container: debian:13
    timeout-minutes: 60
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates make
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: make wheels test-wheels
      - uses: actions/upload-artifact@v5
        with:
          name: wheels
          path: dist/*.whl
          if-no-files-found: error

  measure-arm:
    needs: wheels
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 60
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - uses: actions/download-artifact@v6
        with:
          name: wheels
          path: dist
      - name: Install the wheel
        run: pip install dist/arrayarm-*-cp314-*_aarch64.whl
      - run: arrayarm check --json check.json
      - run: arrayarm bench --json bench.json | tee bench.txt
        if: ${{ !cancelled() }}
        shell: bash # with pipefail
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: arm64-results
          path: |
            check.json
            bench.json
            bench.txt
          if-no-files-found: error
