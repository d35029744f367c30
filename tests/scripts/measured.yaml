# Scripts as reporters time them. `bytes` is the range of one evaluation's allocations, `said` is in the words for
# what was measured, and `problem` in the reason why nothing was. Model-written and model-labelled.
the-last-timed-expression-without-its-compilation:
  script: |
    make(n) = Vector{UInt8}(undef, n)
    @time make(10^7)
    println("between")
    seconds = @elapsed make(10^5)
    make(10^6)
  bytes: [100000, 110000]
  said: the @elapsed on line 4
the-last-expression:
  script: |
    n = 10^5
    const made = Vector{UInt8}(undef, n); # a comment
    unused() = 1
  bytes: [100000, 110000]
  said: the last expression, on line 2
the-last-work-in-a-transcript:
  script: |
    julia> made = Vector{UInt8}(undef, 10^5);

    julia> made
  bytes: [100000, 110000]
  said: the last expression, on line 1
an-input-that-is-used-up:
  script: |
    mutable struct Queue
        sizes::Dict{Symbol,Vector{Int}}
        taken::Int
    end
    const queue = Queue(Dict(:a => [10^5]), 0)
    total = 0
    take() = (queue.taken += 1; Vector{UInt8}(undef, queue.taken * pop!(pop!(queue.sizes, :a)) + total))
    @time total += length(take())
    @assert (total, queue.taken, length(queue.sizes)) == (10^5, 1, 0)
  bytes: [100000, 110000]
locals-of-a-function-that-is-called-twice:
  script: |
    function main(::Type{T}, n) where T
        sizes = [n]
        mktemp() do path, _
            @time (open(close, path); Vector{T}(undef, pop!(sizes)))
        end
    end
    if abspath(PROGRAM_FILE) == @__FILE__
        main(UInt8, 10)
        main(UInt16, 10^5)
    end
  bytes: [200000, 210000]
  said: the last of 2 timings
an-assertion-that-fails:
  script: |
    using Test
    cost(n) = @allocated Vector{UInt8}(undef, n)
    @test cost(10^5) == 0
  bytes: [100000, 110000]
  verdict: reproduced
nothing-at-all:
  script: |
    add!(totals, x) = (totals[1] += x; nothing)
    totals = [0.0]
    Base.@timed add!(totals, 1.0)
  bytes: [0, 0]
benchmarktools-without-the-package:
  script: |
    using BenchmarkTools, Random
    n = 10^5
    BenchmarkTools.DEFAULT_PARAMETERS.seconds = 1
    @assert (@btime 1 + $n) == n + 1 && (@ballocated 1 + $n) == 0
    display(@benchmark Vector{$UInt8}(undef, pop!(sizes)) setup=(sizes = [$n; zeros(Int, 0)]; zeros(10^6)) evals=1)
  bytes: [100000, 110000]
  said: the @benchmark on line 5
a-benchmark-that-is-run-later:
  script: |
    using BenchmarkTools
    run(benchmark) = zeros(10^6)
    n = 10^5
    benchmark = @benchmarkable Vector{UInt8}(undef, $n)
    run(benchmark)
  bytes: [100000, 110000]
  said: the @benchmarkable on line 4
a-benchmark-in-another-file:
  script: |
    write("suite.jl", "module BenchmarkTools; sample() = zeros(10^6); end")
    include(abspath("suite.jl"))
    BenchmarkTools.sample()
  problem: Move that benchmark into the script
chairmarks-in-a-transcript:
  script: |
    julia> using Chairmarks

    julia> n = 10^5
    100000

    julia> @b [ans] Vector{UInt8}(undef, pop!(_)) seconds=1
    1.2 μs (2 allocs: 97.7 KiB)
  bytes: [100000, 110000]
  said: the @b on line 6 (`@b [ans]
loading:
  script: "@time using Random"
  problem: measure compile-time
never-reached:
  script: |
    true && exit()
    @time 1
  problem: never got to line 2
a-timer-that-never-runs:
  script: |
    unused() = @time 1
    Vector{UInt8}(undef, 10^5)
    exit(0)
  bytes: [100000, 110000]
  said: the last expression, on line 2
a-branch-that-is-not-taken-and-a-module:
  script: |
    module Work
    const sizes = [10^5]
    take() = Vector{UInt8}(undef, isempty(sizes) ? 0 : pop!(sizes))
    end
    @time Work.take()
    if isempty(VERSION.build) && false
        @time 1
    end
  bytes: [100000, 110000]
a-type-that-the-function-does-not-know:
  script: |
    count = 0.0
    const untyped = Any[ones(10^4)]
    let numbers = untyped[1]
        @time begin
            count = 0.0
            for index in 1:10^4
                count += numbers[index]
            end
        end
    end
    @assert count == 0
  bytes: [300000, 600000]
