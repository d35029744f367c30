# Just enough pattern matching for PythonCall's own macros to expand.
module MacroTools

isexpr(value, heads...) = value isa Expr && value.head in heads

function placeholder(pattern)
    found = pattern isa Symbol ? match(r"^([a-z]+)(__?)(\w*)$", string(pattern)) : nothing
    found === nothing && return nothing
    kind = isempty(found[3]) ? Any : getfield(Base, Symbol(found[3]))
    return (name = Symbol(found[1]), rest = found[2] == "__", kind = kind)
end

operands(expression) = [part for part in expression.args if !(part isa LineNumberNode) && part !== nothing]

function unwrap(value)
    while isexpr(value, :block) && length(operands(value)) == 1
        value = only(operands(value))
    end
    return value
end

function bind!(bound, pattern, value)
    pattern, value = unwrap(pattern), unwrap(value)
    slot = placeholder(pattern)
    if slot !== nothing
        bound[slot.name] = value
        return value isa slot.kind
    end
    isexpr(value, pattern isa Expr ? pattern.head : nothing) || return pattern == value
    remaining = operands(value)
    for part in operands(pattern)
        slot = placeholder(part)
        if slot !== nothing && slot.rest
            bound[slot.name] = remaining
            return true
        end
        (!isempty(remaining) && bind!(bound, part, popfirst!(remaining))) || return false
    end
    return isempty(remaining)
end

slots(pattern::Expr) = Symbol[name for part in pattern.args for name in slots(part)]
slots(pattern) = placeholder(pattern) === nothing ? Symbol[] : [placeholder(pattern).name]

macro capture(value, pattern)
    assignments = (:($(esc(name)) = matched ? bound[$(QuoteNode(name))] : nothing) for name in slots(pattern))
    return quote
        bound = Dict{Symbol,Any}()
        matched = bind!(bound, $(QuoteNode(pattern)), $(esc(value)))
        $(assignments...)
        matched
    end
end

end
