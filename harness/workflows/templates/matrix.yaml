# yaml-language-server: $schema=matrix.schema.json
# Each reproducer runs on every combination of its axes. `jlrepro list` shows the cells.
version: 1
defaults:
  timeout: 2m
reproducers:
  example: # runs reproducers/example.jl
    issue: https://github.com/JuliaLang/julia/issues/53209
    julia: [1.10.1, 1.10.2] # releases, ranges like 1.10.0..1.10.4, or channels like lts
    os: [linux, mac, win]
    # packages: {Example: [0.5.3, latest]}
    bug:
      outcome: error # or crash, hang, internal-error, out-of-memory, slow
      match: 'must match the parent dimensionality'
      # A run is green while the bug shows on these cells and on no others.
      affects: [{julia: 1.9.1..1.10.1}]
