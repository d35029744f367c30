# Format 1, with every key.
version: 1
x-old: &old [1.10.0]
defaults: {timeout: 2m, os: [linux, win], env: {SHARED: "1"}}
runners: {win: self-hosted}
reproducers:
  throws:
    issue: https://example.invalid/issues/1
    julia: [*old, "1.10"]
    files: [data]
    flags: [--check-bounds=yes]
    variants: {fast: {flags: [-O0], env: {WORD: boom}}}
    repeat: 2
    memory: 8GB
    tags: [core]
    exclude: [{os: win, julia: 1.10.0}]
    bug: {outcome: error, phase: run, match: 'bo+m 42', affects: [{julia: ..1.10.0}], may_affect: [{os: win}]}
  hangs:
    julia: 1.10.4
    idle_timeout: 2s
    setup_timeout: 30m
    bug: {outcome: hang, affects: [{}]}
  packages:
    script: reproducers/uses-packages.jl
    julia: 1.10.4
    packages:
      Top: 1.0.0
      Leaf: [1.2.0, {version: 1.1.0, label: edited, edit: [{file: src/Leaf.jl, find: tidied, replace: edited}]}]
      Mine: {path: Mine}
    recompile: [Mine]
    bug: {match: wrong answer, affects: [{Leaf: 1.2.0}]}
  absent:
    script: reproducers/hangs.jl
    julia: [1.10.44]
    budget: 30s
  elsewhere:
    script: reproducers/hangs.jl
    julia: [lts, {path: ../julia, label: own}]
    os: mac
    packages: {Leaf: [latest, {url: "https://example.invalid/Leaf.jl", rev: main, subdir: lib}]}
    as_of: 2024-03-16
    registries: [General]
    variants: {python: {host: juliacall}}
    default: false
