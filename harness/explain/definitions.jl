# Lists the top-level statements of the files that ARGS[1] names, one on each line, in the file ARGS[2]: the file's
# number, the modules around it, its first and last byte, its kind, its name, and hashes of its signature and of all of it.
const BLANK = r"\G(?:\s+|;|(#=(?:[^#=]++|(?1)|#|=(?!#))*+=#)|#[^\n]*)*+"
const DOC = (GlobalRef(Core, Symbol("@doc")), Symbol("@doc"))

has_head(code, heads...) = code isa Expr && code.head in heads

# Without line numbers, so that neither a comment nor a move is a change.
function fingerprint(@nospecialize(code), seed::UInt=UInt(0))
    code isa LineNumberNode && return seed
    code isa QuoteNode && return fingerprint(code.value, hash(:quoted, seed))
    code isa Expr || return hash(code isa GlobalRef ? code.name : code, hash(nameof(typeof(code)), seed))
    seed = hash(code.head, seed)
    for part in code.args
        seed = fingerprint(part, seed)
    end
    return hash(:end, seed)
end

# A method of a callable object is named by that object's type, as in `::Fix1`.
function named(code)
    has_head(code, :call) && has_head(code.args[1], :(::)) && return "::" * named(last(code.args[1].args))
    has_head(code, :where, :<:, :curly, :call, :(=), :const, :global, :function) && return named(code.args[1])
    has_head(code, :(::)) && length(code.args) == 2 && return named(code.args[1])
    return string(code)
end

function is_a_signature(code)
    return has_head(code, :call) || (has_head(code, :where, :(::)) && is_a_signature(code.args[1]))
end

# Its kind, its name, and what stays the same when it is edited.
function described(@nospecialize(code))
    code isa Expr || return ("skip", "", code)
    head, parts = code.head, code.args
    if head === :function || (head === :(=) && is_a_signature(parts[1]))
        return ("method", named(parts[1]), parts[1])
    elseif head === :macro
        return ("macro", "@" * named(parts[1]), (:macro, fingerprint(parts[1])))
    elseif head in (:struct, :abstract, :primitive)
        name = named(parts[head === :struct ? 2 : 1])
        return ("type", name, Symbol(name))
    elseif head === :global && parts[1] isa Expr && described(parts[1])[1] == "method"
        return described(parts[1])
    elseif head in (:const, :global, :(=))
        return ("constant", named(code), Symbol(named(code)))
    elseif head in (:using, :import, :export)
        return ("import", string(head), code)
    elseif head === :call && named(code) == "include"
        return ("include", join(filter(part -> part isa String, last(parts) isa Expr ? last(parts).args : parts), '/'), code)
    elseif head in (:macrocall, :block, :if, :elseif, :let, :for, :toplevel)
        inner = [described(part) for part in (head in (:let, :for) ? parts[2:end] : parts)]
        filter!(found -> found[1] != "skip", inner)
        isempty(inner) && return ("skip", "", code)
        kind, name, key = inner[1]
        is_one = head === :macrocall && kind != "include" && parts[1] != Symbol("@static")
        return is_one || all(found -> found[1] == "include", inner) ? inner[1] : ("block", name, (head, fingerprint(key)))
    end
    return ("skip", "", code)
end

function list(io, number, text, first, last, modules)
    while (first += ncodeunits(match(BLANK, text, first).match)) <= last
        code, next = Meta.parse(text, first; raise=false)
        (has_head(code, :error, :incomplete) || next <= first) && return
        start = first
        if has_head(code, :macrocall) && code.args[1] in DOC
            start = code.args[1] === DOC[1] ? Meta.parse(text, first; greedy=false)[2] : start
            start += ncodeunits(match(BLANK, text, start).match)
            code = length(code.args) == 4 ? code.args[4] : nothing
        end
        if has_head(code, :module)
            header = match(r"module\s+\w+", text, start)
            # Its own `end` does not parse, which ends the list.
            list(io, number, text, header.offset + ncodeunits(header.match), next - 1, [modules; string(code.args[end - 1])])
        else
            kind, name, key = described(code)
            fields = (number, join(modules, '.'), start - 1, next - 1, kind, name, fingerprint(key), fingerprint(code))
            kind == "skip" || println(io, join((replace(string(field), r"\s+" => " ") for field in fields), '\t'))
        end
        first = next
    end
end

open(ARGS[2], "w") do io
    for (number, file) in enumerate(readlines(ARGS[1]))
        text = read(file, String)
        list(io, number - 1, text, 1, ncodeunits(text), String[])
    end
end
