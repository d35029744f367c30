# yaml-language-server: $schema=matrix.schema.json
# Each reproducer runs on every combination of its axes. `jlrepro list` shows the cells.
version: 1

reproducers:
  tests:
    test: NAME # its test suite, as under Pkg.test
    packages: {NAME: {path: .}}
    julia: [JULIAS] # the lowest that its compat allows, and the newest
    os: [linux, mac, win]
    timeout: 30m

  # Another package's tests, with this checkout:
  # downstream:
  #   test: Other
  #   packages: {NAME: {path: .}, Other: latest}
