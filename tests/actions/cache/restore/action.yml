description: Stands in for the real action.
inputs:
  key: {}
  restore-keys: {}
  path: {}
outputs:
  cache-hit:
    value: ${{ steps.restore.outputs.hit }}
  cache-primary-key:
    value: ${{ inputs.key }}
runs:
  using: composite
  steps:
    - id: restore
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        PREFIX: ${{ inputs.restore-keys }}
      run: |
        if [ -f "$TEST_CACHES/$KEY" ]; then
          tar -xf "$TEST_CACHES/$KEY" -C "$RUNNER_TEMP"
          echo hit=true >> "$GITHUB_OUTPUT"
        elif [ -n "$PREFIX" ] && newest=$(ls -t "$TEST_CACHES/$PREFIX"* | head -1) && [ -n "$newest" ]; then
          tar -xf "$newest" -C "$RUNNER_TEMP"
        fi
