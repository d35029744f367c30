# Runs bug reports' code in a sandbox. The answer is in the run's summary, and nothing is posted.
# To sweep this repository's open issues twice a week, set the repository variable JLREPRO_SWEEP to true.
name: triage

on:
  schedule:
    - cron: "43 1 * * 3,6" # a cache is dropped after seven unused days
  workflow_dispatch:
    inputs:
      issue:
        description: The issue's address. Empty sweeps all open issues of this repository.
        default: ""
      until:
        description: The last stage
        type: choice
        options: [explain, reduce, bisect, confirm]

permissions: {}

concurrency:
  group: triage-${{ inputs.issue }}

defaults:
  run:
    shell: bash

env:
  JLREPRO_SOURCE: "."
  JLREPRO_INSTALLER: juliaup

jobs:
  triage:
    name: triage
    if: github.event_name != 'schedule' || vars.JLREPRO_SWEEP == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    permissions:
      contents: read
      issues: read # for a private repository's own issues
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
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
      # The last sweep's results, so that this one runs only what has changed.
      - if: ${{ !inputs.issue }}
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          key: jlrepro-sweep-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: jlrepro-sweep-
          path: ${{ runner.temp }}/results
      - name: Triage
        env:
          JLREPRO_HOME: ${{ runner.temp }}/jlrepro
          GITHUB_TOKEN: ${{ github.token }}
          SOURCE: ${{ inputs.issue || format('{0}/{1}', github.server_url, github.repository) }}
          UNTIL: ${{ inputs.until || 'explain' }}
          BUDGET: ${{ inputs.issue && '2h' || '5h' }}
          LABEL: ${{ !inputs.issue && vars.JLREPRO_SWEEP_LABEL || '' }}
          OUT: ${{ runner.temp }}/results
        run: |
          jlrepro triage --sandbox --until "$UNTIL" --time-budget "$BUDGET" ${LABEL:+"--label=$LABEL"} \
            --out "$OUT" --matrix "$OUT/matrix.yaml" -- "$SOURCE"
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: triage
          path: ${{ runner.temp }}/results
          overwrite: true
          include-hidden-files: true
      - if: ${{ always() && !inputs.issue }}
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          key: jlrepro-sweep-${{ github.run_id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results
