# Questions about parsed code.

const DEFINITIONS = Any[:function, :macro, :struct, :abstract, :primitive, :module, :using, :import, :export]
const LOOPS = Any[:for, :while]
const FUNCTIONS = Any[:->, :do, :generator, :comprehension]
const ASSIGNMENTS = Any[:(=), :(+=), :(-=), :(*=), :(/=), :(÷=), :(%=), :(^=), :(&=), :(|=), :(⊻=), :(<<=), :(>>=), :(>>>=)]

function has(items, wanted)
    for item in items
        item === wanted && return true
    end
    return false
end

function kept(is_wanted, items)
    result = Any[]
    for item in items
        is_wanted(item) && !has(result, item) && push!(result, item)
    end
    return result
end

function mapped(change, items)
    result = Any[]
    for item in items
        push!(result, change(item))
    end
    return result
end

rebuilt(change, code) = Expr(code.head, mapped(change, code.args)...)

function each_part(visit, code)
    visit(code)
    code isa Expr && mapped(part -> each_part(visit, part), code.args)
    return nothing
end

is(code, head::Symbol) = code isa Expr && code.head === head
is(code, heads) = code isa Expr && has(heads, code.head)
is_call(code, names) = is(code, :call) && length(code.args) == 2 && has(names, code.args[1])
is_signature(code) = is(code, :call) || (is(code, Any[:where, :(::)]) && is_signature(code.args[1]))
defines_a_function(code) = is(code, :function) || (is(code, :(=)) && is_signature(code.args[1]))

is_definition(code) = is(code, DEFINITIONS) || defines_a_function(code)

# A definition, a bare name or value, or the script's end.
function is_no_work(code)
    is(code, :macrocall) && return macro_name(code) === Symbol("@enum") || is_definition(code.args[end])
    is(code, :call) && return code.args[1] === :exit
    return !(code isa Expr) || is_definition(code)
end

function macro_name(call)
    name = call.args[1]
    is(name, :.) && (name = name.args[2])
    return name isa QuoteNode ? name.value : name isa GlobalRef ? name.name : name
end

function statements_of(parsed)
    found = Any[]
    line = 1
    for part in (is(parsed, :toplevel) ? parsed.args : Any[parsed])
        part isa LineNumberNode ? (line = part.line) : append!(found, Any[line, part])
    end
    return found
end

# Of `a; b`, that is `b`.
function last_part(code)
    is(code, :toplevel) || return code isa LineNumberNode ? nothing : code
    return isempty(code.args) ? nothing : last_part(code.args[end])
end

function symbols_in(code)
    found = Any[]
    each_part(part -> part isa Symbol && !has(found, part) && push!(found, part), code)
    return found
end

function add_targets!(found, left)
    left isa Symbol && push!(found, left)
    is(left, Any[:(::), :...]) && add_targets!(found, left.args[1])
    is(left, Any[:tuple, :parameters]) && mapped(part -> add_targets!(found, part), left.args)
end

# The variables that `code` assigns in the scope where it stands. At the REPL, a loop's body belongs to that.
function assigned(code, found=Any[])
    code isa Expr || return found
    (is(code, Any[:let, :quote, :local]) || is(code, FUNCTIONS) || defines_a_function(code)) && return found
    (is(code, :try) || is(code, LOOPS)) && !isinteractive() && return found
    is(code, ASSIGNMENTS) && add_targets!(found, code.args[1])
    for part in code.args
        is_own = is(part, :(=)) && is(code, Any[:tuple, :for, :macrocall])  # a field, a loop's variable, or an option
        assigned(is_own ? part.args[2] : part, found)
    end
    return found
end
