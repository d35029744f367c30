# Evaluating a trial again and again, each time from the state that its first evaluation met.

const ENOUGH = 100_000_000  # nanoseconds of evaluating, once there are `FEW` samples
const TOO_LONG = 500_000_000  # or as soon as there is one
const FEW, MANY = 3, 400
const BATCH = 200_000  # beside this, reading the clock costs nothing

now() = time_ns() % Int64

function batch(trial, changes, count)
    restore!(changes)
    inputs = trial.prepare(trial.arguments...)
    trial.timed(trial.core, inputs, 0)  # compiles it
    clock = trial.timed(trial.core, inputs, 0).time
    figures = trial.timed(trial.core, inputs, count)
    trial.finish(inputs...)
    figures.time -= min(clock, 100)  # the clock never takes longer, unless it was interrupted
    return figures
end

# One that calls `eval` never gets warm.
function first_warm(is_warm, trial, changes)
    local one
    for _ in 1:FEW
        one = batch(trial, changes, 1)
        is_warm(one) && break
    end
    return one
end

function batch_size(trial, changes, first)
    count = 1
    while first.time < 10 * BATCH && count < 1_000_000
        min(batch(trial, changes, count).time, batch(trial, changes, count).time) < BATCH || break
        count *= 4
    end
    return count
end

function batches(trial, changes, count, first, most)
    runs = count == 1 ? Any[first] : Any[]
    began = now() - first.time
    while isempty(runs) || (length(runs) < most && now() - began < (length(runs) < FEW ? TOO_LONG : ENOUGH))
        push!(runs, batch(trial, changes, count))
    end
    return runs
end
