# All that an expression may change among the script's variables, kept so that it can be put back in place.

# Compiled, since a script may hold millions of objects; but once for all types, and without analysis.
Base.Experimental.@compiler_options optimize=0 infer=false
@nospecialize

const Storage = isdefined(Core, :Memory) ? Union{Array,Core.Memory} : Array
const Opaque = Union{
    Module,Type,TypeVar,String,Symbol,Method,Core.MethodTable,Core.MethodInstance,Core.SimpleVector,Core.TypeName,
    Task,Channel,Base.AbstractLock,Base.GenericCondition,WeakRef,IOStream,
}
const UNSET = gensym()

struct Snapshot
    globals  # each a module, a name and its value
    objects  # each an object and a copy of its content
end

function snapshot_of(roots)
    snapshot, pending, seen = Snapshot(Any[], Any[]), Any[], IdDict{Any,Any}()
    add_module!(snapshot, Main, pending)
    for root in roots
        push!(pending, Core.svec(root))
    end
    while !isempty(pending)  # its items are boxed, so that `push!` need not be compiled for each type
        add!(snapshot, pop!(pending)[1], pending, seen)
    end
    return snapshot
end

function add_module!(snapshot, home, pending)
    for name in names(home; all=true)
        (isdefined(home, name) && !Base.isdeprecated(home, name) && !startswith(String(name), "#")) || continue
        value = getfield(home, name)
        isconst(home, name) || push!(snapshot.globals, Core.svec(home, name, value))
        is_the_scripts = value isa Module && value !== home && parentmodule(value) === home && nameof(value) === name
        is_the_scripts && value !== Base ? add_module!(snapshot, value, pending) : push!(pending, Core.svec(value))
    end
end

function add!(snapshot, value, pending, seen)
    (isbitstype(typeof(value)) || value isa Opaque) && return
    if ismutable(value)
        haskey(seen, value) && return
        seen[value] = nothing
    end
    if value isa Storage
        push!(snapshot.objects, Core.svec(value, copy(value)))
        has_no_objects = isbitstype(eltype(value)) || Base.isbitsunion(eltype(value))
        for index in 1:(has_no_objects ? 0 : length(value))
            isassigned(value, index) && push!(pending, Core.svec(value[index]))
        end
    else
        fields = fields_of(value)
        for field in fields
            field[1] isa Ptr && return  # it holds memory or a handle of C's, which cannot be put back
        end
        append!(pending, fields)
        ismutable(value) && push!(snapshot.objects, Core.svec(value, fields))
    end
end

function fields_of(value)
    fields = Any[]
    for field in 1:nfields(value)
        push!(fields, Core.svec(isdefined(value, field) ? getfield(value, field) : UNSET))
    end
    return fields
end

compared(one, other, bytes) = ccall(:memcmp, Cint, (Ptr{Cvoid}, Ptr{Cvoid}, Csize_t), one, other, bytes)

function has_changed(value, saved)
    if value isa Storage
        length(value) == length(saved) || return true
        Base.isbitsunion(eltype(value)) && return !isequal(value, saved)
        return !isempty(value) && compared(pointer(value), pointer(saved), sizeof(value)) != 0
    end
    now = fields_of(value)
    for field in 1:length(saved)
        now[field][1] === saved[field][1] || return true
    end
    return false
end

# The part of it that has changed since it was taken.
function changed(snapshot)
    part = Snapshot(Any[], Any[])
    for entry in snapshot.globals
        getfield(entry[1], entry[2]) === entry[3] || push!(part.globals, entry)
    end
    for entry in snapshot.objects
        has_changed(entry[1], entry[2]) && push!(part.objects, entry)
    end
    return part
end

is_empty(snapshot) = isempty(snapshot.globals) && isempty(snapshot.objects)

function restore!(snapshot)
    for entry in snapshot.globals
        Core.eval(entry[1], Expr(:(=), entry[2], QuoteNode(entry[3])))
    end
    for entry in snapshot.objects
        entry[1] isa Storage ? restore_elements!(entry[1], entry[2]) : restore_fields!(entry[1], entry[2])
    end
end

function restore_elements!(array, saved)
    length(array) == length(saved) || resize!(array, length(saved))
    isempty(saved) || unsafe_copyto!(array, 1, saved, 1, length(saved))
end

function restore_fields!(value, saved)
    for field in 1:length(saved)
        (saved[field][1] === UNSET || getfield(value, field) === saved[field][1]) && continue
        ccall(:jl_set_nth_field, Cvoid, (Any, Csize_t, Any), value, field - 1, saved[field][1])  # an atomic one too
    end
end
