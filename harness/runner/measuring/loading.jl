# Counting the time that goes to loading and compiling.

clock_total = 0
compiled_before = nothing  # Julia's count as the clock was started; nothing while it stands

start_clock() = (global compiled_before = Quick.compile_time())

# Says whether it was running.
function stop_clock()
    compiled_before === nothing && return false
    global clock_total += Quick.compile_time() - compiled_before
    global compiled_before = nothing
    return true
end

# All of its time counts, and so what it compiles does not count again. A benchmarking package is no part of the bug.
function load(home, code, counts)
    was_running = stop_clock()
    began = now()
    Core.eval(home, code)
    was_running && counts && (global clock_total += now() - began)
    was_running && start_clock()
    return nothing
end

is_loading(code) = is(code, Any[:using, :import]) || (COUNTS_COMPILING && is_call(code, Any[:include]))
package_of(item) = is(item, Any[:(:), :as]) ? package_of(item.args[1]) : item.args[1]

# The benchmarking packages need not be there.
function as_loading(code)
    is(code, :call) && return :(include($with_loading_marked, $(code.args[2])))
    result = Expr(:block, nothing)
    for item in code.args
        is_a_benchmarker = has(BENCHMARKERS, package_of(item))
        is_a_benchmarker && !is_installed(package_of(item)) && continue
        one = Expr(code.head, item)
        push!(result.args, COUNTS_COMPILING ? hook(load, :(@__MODULE__), QuoteNode(one), !is_a_benchmarker) : one)
    end
    return result
end

function with_loading_marked(code)
    (code isa Expr && !is(code, Any[:quote, :error, :incomplete])) || return code
    return is_loading(code) ? as_loading(code) : rebuilt(with_loading_marked, code)
end
