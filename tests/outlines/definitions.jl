const A = 1
b, c = 1, 2
struct D{T} <: E end
function f(x::T) where T
    y = x
end
@enum G h i
v[1] = 2
