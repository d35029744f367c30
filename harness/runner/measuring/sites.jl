# Finding what a script times, and putting hooks around it.

macros(names...) = mapped(name -> Symbol(string("@", name)), Any[names...])

const PRINTING_TIMERS = macros("time", "timev", "showtime")
const TIMERS = append!(macros("timed", "elapsed", "allocated", "allocations"), PRINTING_TIMERS)
const OWN_MACROS = Any[]
const SITES = Any[]

struct Place
    position  # of its statement
    line
    runs  # :always, :maybe, or :in_a_scope
end

struct Site
    place
    name  # the macro's; a script's last expression has none
    core
    setup
    teardown
    runs_singly
    passes  # an item for each time that the script came by
end

function new_site(place, name, core, setup=nothing, teardown=nothing, runs_singly=false)
    push!(SITES, Site(place, name, core, setup, teardown, runs_singly, Any[]))
    return SITES[end]
end

has_local_sites() = !isempty(kept(site -> site.place.runs === :in_a_scope, SITES))

function note_own_macro(code)
    is(code, :macro) && is(code.args[1], :call) && append!(OWN_MACROS, macros(code.args[1].args[1]))
end

function inside(code, place)
    is_a_scope = is(code, Any[:let, :try]) || is(code, LOOPS) || is(code, FUNCTIONS) || defines_a_function(code)
    is_a_scope |= is(code, :macrocall) && macro_name(code) !== Symbol("@show")
    is_a_scope && return Place(place.position, place.line, :in_a_scope)
    is_a_branch = is(code, Any[:if, :&&, :||]) && place.runs === :always
    return is_a_branch ? Place(place.position, place.line, :maybe) : place
end

# With `is_used`, the script may do more with its value than show it.
function with_hooks(code, place, is_used)
    (code isa Expr && !is(code, Any[:quote, :macro, :error, :incomplete])) || return code
    is_loading(code) && return as_loading(code)
    sets_up_a_benchmarker(code) && return nothing
    if is(code, :macrocall) && code.args[2] isa LineNumberNode
        place = Place(place.position, code.args[2].line, place.runs)
    end
    if is(code, :macrocall) && length(code.args) > 2 && !has(OWN_MACROS, macro_name(code))
        has(TIMERS, macro_name(code)) && return timer(code, place)
        is_a_benchmark(macro_name(code)) && return benchmark(code, place, is_used)
    end
    only_passes_it_on = is(code, Any[:toplevel, :block, :let, :if, :for, :while])
    is_used = is_used || !(only_passes_it_on || is_call(code, Any[:display, :println, :print, :show]))
    inner = inside(code, place)
    return rebuilt(part -> with_hooks(part, inner, is_used), code)
end

function with_last_part_hooked(code, place)
    has_it_inside = is(code, Any[:toplevel, :const, :global, :(=)]) && code.args[end] isa Expr
    has_it_inside || return watched(code, new_site(place, "", code))
    code.args[end] = with_last_part_hooked(code.args[end], place)
    return code
end

function timer(call, place)
    call = with_loading_marked(call)
    site = new_site(place, macro_name(call), call.args[end])
    prints = has(PRINTING_TIMERS, site.name)
    # What prints the time has to be compiled too, which takes longer on some Julias than on others.
    COUNTS_COMPILING && return prints ? Expr(:block, site.core) : call
    place.runs === :in_a_scope || return watched(call, site)
    prints || return marked(call)
    return Expr(:macrocall, call.args[1:(end - 1)]..., marked(site.core))
end

marked(code) = Expr(:call, Quick.stopped, length(SITES), Expr(:call, Quick.started), Expr(:block, code))

# The hooks are kept from the compiler, which would otherwise analyse all of them along with the script's code.
hook(name, arguments...) = Expr(:call, Base.invokelatest, name, arguments...)

# It stays where it is, so that the script goes on as it would have.
watched(code, site) = Expr(:call, Quick.passed_on, end_pass, hook(begin_pass, site, :(@__MODULE__)), Expr(:block, code))
