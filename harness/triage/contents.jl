module JlreproContents
# In place of displaying a value, it prints a digest of what that holds.

Base.Experimental.@compiler_options compile=min optimize=0 infer=false

const MAX_ITEMS = 1000
const DIGEST = Ref(UInt32(0))

note(text) = DIGEST[] = Base._crc32c(string(text, ';'), DIGEST[])
name(type) = (inner = Base.unwrap_unionall(type); inner isa DataType ? nameof(inner) : :Union)

function take_in(value, depth)
    value isa LineNumberNode && return
    note(value isa Function ? :Function : name(typeof(value)))
    (depth > 8 || value isa Ptr || value isa Function) && return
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
parts(value::DataType) = (string(nameof(value)), value.parameters)
parts(value::Union) = Base.uniontypes(value)
parts(value::UnionAll) = (value.body,)
parts(value::TypeVar) = (value.lb, value.ub)

function parts(value::AbstractArray)
    items = (item(value, index) for index in Iterators.take(eachindex(value), MAX_ITEMS))
    return Any[string(name(eltype(value)), map(first, axes(value)), size(value)); Any[one for one in items]]
end

item(array, index) = try array[index] catch; "undefined" end

function parts(value)
    isprimitivetype(typeof(value)) && return (bytes2hex(collect(reinterpret(UInt8, [value]))),)
    return (getfield(value, field) for field in 1:nfields(value) if isdefined(value, field))
end

struct Display <: AbstractDisplay end

function Base.display(::Display, value)
    DIGEST[] = 0
    take_in(value, 0)
    println("contents ", join('a' + digit for digit in digits(DIGEST[]; base=26)))  # a number might be masked as a time
end

pushdisplay(Display())
end;
