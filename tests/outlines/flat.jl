# setup
using Test

x = 1  # one
f(a) = g(a, by=x)
@show f(x) == "# x"
