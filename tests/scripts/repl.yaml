# Code that was typed at the REPL.

needs-soft-scope: {script: "s = 0\nfor i in 1:10\n    s += i\nend\n@assert s == 55", verdict: other, says: --repl}
needs-soft-scope-to-pass: {script: "ok = false\nfor i in 1:3\n    ok = true\nend\n@assert ok", verdict: other, says: --repl}
needs-soft-scope-to-fail: {script: "hit = false\nfor i in 1:3\n    hit = true\nend\nhit && error(\"bug\")", match: bug, verdict: clean, says: --repl}
needs-interactiveutils: {script: "f(x) = x + 1\n@code_warntype f(1)", match: BoundsError, verdict: other, says: --repl}
needs-ans: {script: "1 + 1\n@assert ans == 2", verdict: other, says: --repl}
own-ans: {script: "ans = 1\n@assert ans == 2", verdict: reproduced}
docstring-with-prompts:
  script: "\"\"\"\njulia> f()\n1\n\"\"\"\nf() = 1\nerror(\"isinteractive: \", isinteractive())"
  match: 'isinteractive: false'
  verdict: reproduced

soft-scope: {script: "hit = false\nfor i in 1:3\n    hit = true\nend\nhit && error(\"bug shows\")", match: bug shows, keys: {host: repl}, verdict: reproduced}
shown: {script: "struct B end\nBase.show(io::IO, ::B) = error(\"show bug\")\nB()", match: show bug, keys: {host: repl}, verdict: reproduced, says: 'error: show bug'}
not-shown: {script: "struct B end\nBase.show(io::IO, ::B) = error(\"show bug\")\nB(); # quiet", keys: {host: repl}, verdict: clean}
crash-when-shown: {script: "struct B end\nBase.show(io::IO, ::B) = print(io, unsafe_load(Ptr{Int}(8)))\nB()", keys: {host: repl}, verdict: reproduced, outcome: crash}
error-then-exit: {script: "error(\"first\")\nexit()", keys: {host: repl}, verdict: reproduced}
body-of-a-broken-block: {script: "function f(x)\n    y = = 1\n    error(\"inside\")\nend", keys: {host: repl}, verdict: other}
includes-a-file: {script: "include(\"lib.jl\")\n@assert ans == 42", beside: {lib.jl: '42'}, keys: {host: repl}, verdict: clean}

transcript:
  script: |
    It goes wrong like this (since today):

    (@v1.10) pkg> add Foo
       Resolving package versions...

    julia> function f(x)
               y = x + 1

               y
           end
    f (generic function with 1 method)

    julia> a = 1
           b = [f(a) 2
                3 4]
    2×2 Matrix{Int64}:
     2  2
     3  4

    shell> exit 1

    help?> f
    error("in the help")

    julia> @assert sum(ans) == 11
    ERROR: AssertionError: only recorded
  verdict: clean
  says: 'line 3 ((@v1.10) pkg> add Foo), line 20 (shell> exit 1), line 22 (help?> f)'
transcript-without-indentation: {script: "julia> function f()\n1\nend\nf (generic function)\njulia> @assert f() == 1\nerror(1)", verdict: clean}
transcript-from-a-page: {script: "\uFEFF```julia\r\nf() = 2\r\njulia>\u00A0x = f()\r\n2\r\n\r\njulia> error(\"got \", x)\r\n```\r\n", match: got 2, verdict: reproduced}
transcript-with-a-typo-first: {script: "julia> lenght([1])\n\njulia> [1][2]", verdict: reproduced, says: BoundsError}
transcript-with-only-a-typo: {script: "julia> println(\"ERROR: no\")\n\njulia> lenght([1])\n\njulia> length([1])", verdict: other}
transcript-that-lacks-a-package: {script: "julia> using Foo\n\njulia> @assert isdefined(Main, :Foo)", verdict: other, says: --package Foo}
transcript-with-a-testset: {script: "julia> using Test\n\njulia> @testset begin\n           @test nope()\n       end", verdict: other}
transcript-matching-an-early-error: {script: "julia> [1][2]\n\njulia> error(\"later\")", match: BoundsError, verdict: reproduced, says: BoundsError}
