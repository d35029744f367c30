module JlreproContents
# In place of displaying or printing a value, it prints a digest of what that holds.

Base.Experimental.@compiler_options compile=min optimize=0 infer=false

const MAX_ITEMS = 1000
const DIGEST = Ref(UInt32(0))

note(text) = DIGEST[] = Base._crc32c(string(text, ';'), DIGEST[])
name(type) = (inner = Base.unwrap_unionall(type); inner isa DataType ? nameof(inner) : :Union)

function take_in(value, depth)
    value isa LineNumberNode && return
    own_name = name(typeof(value))
    note(occursin(r"#\d", string(own_name)) ? :closure : own_name)  # Julias number closures differently
    (depth > 8 || value isa Ptr || value isa Function) && return
    value isa Union{Type,Tuple} || take_in(typeof(value).parameters, depth + 1)
    for part in parts(value)
        part isa String ? note(part) : take_in(part, depth + 1)
    end
end

parts(value::Union{AbstractString,Symbol,BigInt,BigFloat,Module,Regex}) = (string(value),)
parts(value::AbstractRange) = (first(value), step(value), last(value))
parts(value::NamedTuple) = (keys(value), values(value))
parts(value::Union{Dict,IdDict,Set}) = sort!(Any[item for item in value]; by=repr)
parts(value::Union{AbstractDict,AbstractSet,Core.SimpleVector}) = Iterators.take(value, MAX_ITEMS)
parts(value::Expr) = (value.head, value.args...)
parts(value::DataType) = value <: Function ? () : (string(nameof(value)), value.parameters)
parts(value::Union) = Base.uniontypes(value)
parts(value::UnionAll) = (value.body,)
parts(value::TypeVar) = (value.lb, value.ub)

function parts(value::AbstractArray)
    indices = LinearIndices(value)
    low, high = first(indices), last(indices)
    ends = [low:min(high, low + MAX_ITEMS); max(low, high - MAX_ITEMS):high]
    return pushfirst!(Any[item(value, index) for index in unique(ends)], string(map(first, axes(value)), size(value)))
end

item(array, index) = try array[index] catch; "undefined" end

function parts(value)
    isprimitivetype(typeof(value)) && return (bytes2hex(collect(reinterpret(UInt8, [value]))),)
    return (getfield(value, field) for field in 1:nfields(value) if isdefined(value, field))
end

function tell(values...)
    DIGEST[] = 0
    foreach(value -> take_in(value, 0), values)
    Base.println("contents ", join('a' + digit for digit in digits(DIGEST[]; base=26)))  # a number might be masked
end

struct Display <: AbstractDisplay end
Base.display(::Display, value) = tell(value)
pushdisplay(Display())

println(values...) = tell(values...)
println(io::IO, values...) = Base.println(io, values...)
show(value) = tell(value)
show(io::IO, values...) = Base.show(io, values...)

macro show(expression)
    return :((value = $(esc(expression)); tell(value); value))
end
end;
using .JlreproContents: println, show, @show
