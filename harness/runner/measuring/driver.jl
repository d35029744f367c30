# Runs a script once, as it is written, and measures it on the way. __init__.py sets the variables and reads the report.
# A host calls `plan` with all the statements, and then evaluates `next` of each, followed by `pause`.
#
# Every run pays for what this code makes Julia compile, which in the usual style is five seconds. So it is interpreted,
# and keeps to what Base has ready: vectors of `Any`, plain loops and integers. Times are in nanoseconds.

Base.Experimental.@compiler_options compile=min optimize=0 infer=false  # for this module alone

now() = Int(time_ns())

const BEGAN = now()
const KIND = pop!(ENV, "JLREPRO_MEASURE")
const SCRIPT = pop!(ENV, "JLREPRO_MEASURE_SCRIPT")
const REPORT = pop!(ENV, "JLREPRO_MEASURE_REPORT")
const DEADLINE = BEGAN + parse(Int, pop!(ENV, "JLREPRO_MEASURE_MILLISECONDS")) * 1_000_000
const COUNTS_COMPILING = KIND == "compile-time"

const PLANNED = Any[]
position = 0  # of the statement that is running
last_timed = 0  # no site before this statement can be the last to run
own_time = 0

for file in Any["syntax.jl", "sites.jl", "benchmarks.jl", "loading.jl", "passes.jl"]
    Base.include(@__MODULE__, joinpath(@__DIR__, file))
end

function report(name, value)
    file = open(REPORT, "a")
    write(file, string(name, " ", string(value), "\0"))
    close(file)
end

function count_own_time(began)
    global own_time += now() - began
    report("own_time", own_time)
end

# `statements` has a line and its code, in turn.
function plan(statements)
    each_part(note_own_macro, Expr(:block, statements...))
    lines = Any[]
    for index in 1:2:length(statements)
        push!(lines, statements[index])
        push!(PLANNED, with_hooks(statements[index + 1], Place(length(lines), statements[index], :once), false))
    end
    for index in length(lines):-1:1
        (isempty(SITES) && !COUNTS_COMPILING) || break
        is_definition(last_part(statements[2 * index])) && continue
        PLANNED[index] = with_last_part_hooked(PLANNED[index], Place(index, lines[index], :once))
    end
    line = isempty(SITES) || COUNTS_COMPILING ? 0 : SITES[end].place.line
    for site in SITES
        site.place.runs === :if_called && continue
        global last_timed = site.place.position
        line = site.place.line
    end
    COUNTS_COMPILING && last_timed == 0 && (global last_timed = length(PLANNED))
    report("line", line)
    report("problem", isempty(PLANNED) || (isempty(SITES) && !COUNTS_COMPILING) ? "nothing" : "unreached")
    count_own_time(BEGAN)
end

function next(_)
    pause()
    global position += 1
    global is_in_a_site = false  # an error may have left one
    COUNTS_COMPILING && position <= last_timed && start_clock()
    return PLANNED[position]
end

function pause(standing="final")
    (stop_clock() && position == last_timed) || return
    report("samples", clock_total)
    report("problem", "")
    report("standing", standing)
end

function run_script()
    Core.eval(Base, :(PROGRAM_FILE = $SCRIPT))
    plan(statements_of(Base.parse_input_line(read(SCRIPT, String); filename=SCRIPT, depwarn=false)))
    atexit(() -> pause("so-far"))  # its last statement may call `exit`; but so does the signal that ends a hang
    try
        Base.include(next, Main, SCRIPT)
    catch
        stop_clock()  # a statement that failed was not compiled to its end
        rethrow()
    end
    pause()
end

@__MODULE__
