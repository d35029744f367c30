# Evaluating an expression again and again, each time from the state that its first evaluation met.

const ENOUGH = 100_000_000  # nanoseconds of evaluating, once there are `FEW` samples
const TOO_LONG = 500_000_000  # or as soon as there is one
const FEW, MANY = 3, 400
const BATCH = 200_000  # beside this, reading the clock costs nothing

struct Trial
    arguments
    prepare  # from those to a tuple of inputs
    core
    finish
    timed
    compile_time
end

struct Batch
    time
    bytes
    compiling
end

now() = Int(time_ns())

function batch(trial, changes, count)
    restore!(changes)
    inputs = trial.prepare(trial.arguments...)
    idle = trial.timed(trial.core, inputs, 0)  # this also compiles it
    idle = trial.timed(trial.core, inputs, 0)
    compiled = trial.compile_time()
    busy = trial.timed(trial.core, inputs, count)
    compiling = trial.compile_time() - compiled
    trial.finish(inputs...)
    return Batch(busy[1] - min(idle[1], 100), busy[2], compiling)  # the clock never takes longer, unless interrupted
end

# The first evaluation of which compiling takes no more than one part in `parts`. One that calls `eval` has none.
function warm_batch(trial, changes, parts)
    local one
    for _ in 1:FEW
        one = batch(trial, changes, 1)
        (one.compiling == 0 || (parts > 0 && parts * one.compiling <= one.time)) && break
    end
    return one
end

function batch_size(trial, changes)
    count = 1
    while count < 1_000_000 && min(batch(trial, changes, count).time, batch(trial, changes, count).time) < BATCH
        count *= 4
    end
    return count
end

function times(trial, changes, count)
    samples, began = Any[], now()
    while true
        one = batch(trial, changes, count)
        push!(samples, one.time - one.compiling)
        (length(samples) == MANY || now() - began > (length(samples) < FEW ? TOO_LONG : ENOUGH)) && return samples
    end
end

function bytes(trial, changes, first)
    samples, began = Any[first.bytes], now() - first.time
    while length(samples) < 5 && now() - began < TOO_LONG
        push!(samples, batch(trial, changes, 1).bytes)
    end
    return samples
end
