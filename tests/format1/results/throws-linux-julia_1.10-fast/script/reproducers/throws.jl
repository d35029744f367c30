include("helper.jl")
@assert ENV["SHARED"] == "1" && Base.JLOptions().check_bounds == 1 && Base.JLOptions().opt_level == 0
VERSION == v"1.10.0" && error(ENV["WORD"], " ", answer())
