# A base above 1 to the most negative integer underflows to zero. The bug gives its reciprocal.
println(4.0^typemin(Int64))
