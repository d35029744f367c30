# A timer in a local scope is timed where it stands, and its whole statement is run again. Moved out of its function,
# its expression would get variables of known types, and lose the very instability that many a regression is.

before_the_statement = nothing  # its snapshot, and when it began

function begin_statement()
    global is_in_a_site = false  # an error may have left one
    Quick.taken()
    if has_local_sites() && position >= last_timed && !defines_a_function(last_part(PLANNED[position]))
        global before_the_statement = Any[on_own_time(() -> Repeats.snapshot_of(Any[])), now()]
    end
end

function end_statement(how)
    before, first = before_the_statement, Quick.taken()
    global before_the_statement = nothing
    (before === nothing || first.count == 0) && return
    is_long = now() - before[2] > LONG && is_warm(first)
    on_own_time() do
        report_site(SITES[first.site], first.count)
        runs = how === :exits || is_long ? Any[] : quietly(() -> runs_again(first, before[1]))
        warm = kept(is_warm, runs)
        report_figures(!isempty(warm) ? warm : isempty(runs) ? Any[first] : runs[end:end], 0)
        report("standing", position == length(PLANNED) ? "at-the-end" : "so-far")
    end
end

# As far as they get to the same timer.
function runs_again(first, snapshot)
    changes, runs, began = Repeats.changed(snapshot), Any[], now()
    while length(runs) < Repeats.MANY
        Repeats.restore!(changes)
        try
            Core.eval(Main, Base.invokelatest(as_the_host_would, PLANNED[position]))
        catch  # as it may have the first time, on an assertion of its own figure
        end
        again = Quick.taken()
        (again.site == first.site && again.count == first.count) || break
        push!(runs, again)
        has_enough = is_warm(again) && (KIND == "allocations" || now() - began > Repeats.TOO_LONG)
        (has_enough || (length(runs) >= Repeats.FEW && now() - began > Repeats.ENOUGH)) && break
    end
    return runs
end
