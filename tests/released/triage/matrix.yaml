reproducers:
  report:
    script: reproducers/report.jl
    julia: [1.10.1, 1.10.2]
    os: linux
    host: julia
    bug:
      outcome: error
      match: 'ArgumentError: number of indices \(1\) must match the parent dimensionality \(2\)'
      affects: [{julia: 1.10.1}]
    sandbox: true
    timeout: 60s
