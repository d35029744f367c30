# Stands in for the script, for a host that runs a file.
Core.eval(Base.include(Module(:Measure), joinpath(@__DIR__, "driver.jl")), :(run_script()))
