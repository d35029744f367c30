# Tells whether this package is safe to release. The answer is in the run's summary.
name: check

on:
  pull_request:
  workflow_dispatch:

permissions: {}

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  JLREPRO_SOURCE: "."
  JLREPRO_INSTALLER: juliaup

jobs:
  check:
    name: check
    runs-on: ubuntu-24.04
    timeout-minutes: 270
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0  # to find the commit that broke a dependent
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.12"
      - name: Install jlrepro
        run: python -m pip install --quiet "${JLREPRO_SOURCE:?Set the repository variable JLREPRO_SOURCE to the git URL of jlrepro}"
      - name: Allow the sandbox its user namespaces
        run: |
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
            sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          fi
      - name: Check
        env:
          JLREPRO_HOME: ${{ runner.temp }}/jlrepro
        run: jlrepro check --out "$RUNNER_TEMP/check"
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: check
          path: ${{ runner.temp }}/check
          overwrite: true
          include-hidden-files: true
