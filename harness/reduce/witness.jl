# Goes before a script whose operands are marked. As Julia exits, it notes the last value that each mark was given.
module JlreproNotes
    Base.Experimental.@compiler_options compile=min optimize=0 infer=false
    const Opaque = Union{IO,Task,Channel,Module,Base.AbstractLock,WeakRef}
    const room = Ref(0)

    # Types are only named: how they are shown is among what may be cut.
    function shown(@nospecialize(x), depth)
        all_of(items) = String[shown(item, depth + 1) for item in items]
        name = x isa Function ? "function" : string(nameof(typeof(x)))
        x isa Union{Base.BitInteger,Bool,BigInt,Base.IEEEFloat,BigFloat,String,Char,Symbol} && return repr(x)
        x isa Ptr && return x == C_NULL ? "null" : name
        x isa DataType && return string(nameof(x))
        (x isa Union{Opaque,Function,Type} || depth > 8 || (room[] -= 1) < 0) && return name
        x isa Array{<:Union{Base.BitInteger,Bool,Base.IEEEFloat}} && return string(size(x), hash(x))
        if x isa Union{Dict,IdDict,Set}
            parts = sort(all_of(Iterators.take(x, 1000)))
        elseif x isa Array
            parts = all_of(x[i] for i in 1:min(length(x), 1000) if isassigned(x, i))
        else
            parts = all_of(getfield(x, i) for i in 1:nfields(x) if isdefined(x, i))
        end
        return string(name, x isa Union{Dict,IdDict,Set,Array} ? length(x) : "", "(", join(parts, ","), ")")
    end

    function note(values, file)
        open(file, "w") do io
            for i in eachindex(values)
                room[] = 5000
                isassigned(values, i) && println(io, i, " ", shown(values[i], 0))
            end
        end
    end
end;
const jlrepro_values = Base.Vector{Base.Any}(Base.undef, MARKS);
jlrepro_seen(mark, x, _) = (jlrepro_values[mark] = x; x);
let file = Base.joinpath(Base.ENV["JLREPRO_NOTES"], "values")
    Base.atexit(() -> JlreproNotes.note(jlrepro_values, file))
end;
