# Scripts that could work nowhere, and real failures that look much like them. tests/integration/test_scripts.py
# explains the keys.

# Names
undefined-function: {script: 'mean([1, 2])', verdict: other, says: 'uses mean, which nothing defines'}
undefined-in-a-function: {script: "f(x) = x + ofset\ng() = map(f, 1:3)\ng()", verdict: other}
undefined-macro: {script: '@btime sum(1:3)', verdict: other}
undefined-string-macro: {script: 'x = u"m"', verdict: other}
undefined-type: {script: "struct A\n    x::Flaot64\nend", verdict: other}
undefined-under-a-macro: {script: '@time solve(1)', verdict: other}
undefined-in-a-module: {script: "module M\nf() = helper()\nend\nM.f()", verdict: other}
undefined-in-base: {script: 'Base.no_such_function(1)', verdict: other}
undefined-in-base-under-a-macro: {script: '@time Base.no_such_function(1)', verdict: other}
undefined-in-a-module-under-a-macro: {script: "module M\n@time solve(1)\nend", verdict: other}
undefined-submodule: {script: 'using Base.NoSuchModule', verdict: other}
undefined-local-module: {script: 'using .Mine', verdict: other}
undefined-by-eval: {script: 'eval(Symbol("x", 1))', verdict: other}
undefined-in-an-include: {script: 'include("lib.jl")', beside: {lib.jl: "f() = nope\nf()"}, verdict: other}
undefined-in-a-task: {script: 'fetch(@async nope())', verdict: other}
undefined-under-sync: {script: "@sync for i in 1:2\n    Threads.@spawn nope(i)\nend", verdict: other}
undefined-under-threads: {script: "Threads.@threads for i in 1:2\n    nope(i)\nend", verdict: other}
undefined-in-a-channel: {script: 'collect(Channel(c -> put!(c, nope)))', verdict: other}
undefined-in-asyncmap: {script: 'asyncmap(i -> nope(i), 1:2)', verdict: other}
undefined-in-pmap: {script: "using Distributed\npmap(i -> nope(i), 1:2)", verdict: other}
undefined-on-a-worker: {script: "using Distributed\naddprocs(1)\npmap(i -> nope(i), 1:2)", keys: {flags: []}, since: '1.12', verdict: other}
unset-variable-in-asyncmap: {script: 'asyncmap(i -> ENV["NOT_SET"], 1:2)', verdict: other}
undefined-in-a-test: {script: "using Test\n@test nope(1) == 1", verdict: other}
undefined-in-a-testset: {script: "using Test\n@testset begin\n    @test true\n    @test nope(1) == 1\nend", verdict: other}
undefined-in-a-test-of-several-lines: {script: "using Test\n@test begin\n    x = 1\n    nope(x) == 1\nend", verdict: other}
undefined-under-distributed: {script: "using Distributed\n@distributed (+) for i in 1:2\n    nope(i)\nend", verdict: other}
undefined-then-wrapped: {script: "try\n    nope()\ncatch\n    error(\"the bug\")\nend", match: the bug, verdict: other}
undefined-then-shown: {script: "try\n    nope()\ncatch e\n    showerror(stderr, e)\n    exit(1)\nend", verdict: other}
undefined-after-chatter: {script: "println(\"ERROR: none so far\")\nnope()", verdict: other}
undefined-in-a-child: {script: 'run(`$(Base.julia_cmd()) -e "nope()"`)', verdict: other}
undefined-in-a-packages-code:
  script: |
    folder = mktempdir(); pushfirst!(LOAD_PATH, folder)
    write(joinpath(folder, "Buggy.jl"), "__precompile__(false)\nmodule Buggy\nf() = lost\nend")
    import Buggy
    Buggy.f()
  verdict: reproduced
undefined-in-a-packages-asyncmap: # the name is split, so that only the package has it
  script: |
    folder = mktempdir(); pushfirst!(LOAD_PATH, folder)
    write(joinpath(folder, "Buggy.jl"), "__precompile__(false)\nmodule Buggy\nf() = asyncmap(i -> lo" * "st, 1:2)\nend")
    import Buggy
    Buggy.f()
  verdict: reproduced
undefined-and-caught: {script: "try nope() catch e; showerror(stderr, e) end\nerror(\"real\")", verdict: reproduced}
undefined-only-quoted: {script: 'error("expected UndefVarError: x not defined")', verdict: reproduced}

# Syntax
unclosed-function: {script: "function f(x)\n    x + 1", verdict: other, says: syntax}
stray-end: {script: "x = 1\nend", verdict: other}
python-syntax: {script: "def f(x):\n    return x", verdict: other}
lowering-error: {script: "f(x) = 1\n1 = f(2)", verdict: other}
markdown-fence: {script: "```julia\nx = 1\n", verdict: other}
syntax-in-a-string-for-the-parser: {script: 'Meta.parse("1 +* (")', verdict: reproduced}

# What is missing
missing-file: {script: 'read("/no/such/data.csv")', verdict: other, says: a file that it needs}
missing-folder: {script: 'readdir("no-such-folder")', verdict: other}
missing-include: {script: 'include("setup.jl")', verdict: other}
missing-for-cd: {script: 'cd("/no/such")', verdict: other}
missing-for-cp: {script: 'cp("none.txt", "copy.txt")', verdict: other}
missing-for-toml: {script: "using TOML\nTOML.parsefile(\"conf.toml\")", verdict: other}
missing-for-a-program: {script: 'run(`cat /no/such/file`)', verdict: other, says: a file that it needs}
failing-program: {script: 'run(`sh -c "echo wrong; exit 1"`)', verdict: reproduced}
missing-under-test-throws: {script: "using Test\n@test_throws BoundsError run(`no-such-tool`)", verdict: other}
missing-program: {script: 'run(`no-such-tool --version`)', verdict: other, says: a program}
missing-program-in-a-shell: {script: 'run(`sh -c no-such-tool`)', verdict: other}
missing-library: {script: 'ccall((:foo, "libnothere"), Cint, ())', verdict: other, says: a library}
missing-for-dlopen: {script: "using Libdl\ndlopen(\"libnothere\")", verdict: other}
missing-package: {script: 'using DataFrames', verdict: other, says: --package DataFrames=VERSION}
missing-package-in-a-testset: {script: "using Test\n@testset \"x\" begin\n    @eval using Foo\nend", verdict: other}
missing-variable: {script: 'ENV["NO_SUCH_VARIABLE"]', verdict: other, says: "under 'env'"}
missing-argument: {script: 'n = parse(Int, ARGS[1])', verdict: other}
missing-key: {script: 'Dict("a" => 1)["results"]', beside: {results/x: ''}, verdict: reproduced}
stdin-parsed: {script: 'parse(Int, readline())', verdict: other, says: standard input}
stdin-checked-later: {script: "answer = readline(stdin)\n@assert answer == \"yes\"", verdict: other}
stdin-lines: {script: "rows = readlines()\nrows[1]", verdict: other}
stdin-as-a-pause: {script: "readline()\nerror(\"real\")", verdict: reproduced}
stdin-never-reached: {script: "error(\"real\")\nx = readline()", verdict: reproduced}
stdin-in-a-comment: {script: "# x = readline()\nerror(\"real\")", verdict: reproduced}
uncopied-for-read: {script: 'read("data.txt")', beside: {data.txt: '1'}, verdict: untestable, says: "Add it to 'files'"}
uncopied-for-readdlm:
  script: "using DelimitedFiles\nreaddlm(\"data.txt\")"
  beside: {data.txt: '1'}
  until: '1.8'
  verdict: untestable
uncopied-for-an-assertion: {script: '@assert isfile("data.txt")', beside: {data.txt: '1'}, verdict: untestable}
uncopied-in-a-testset:
  script: "using Test\nname = \"data.txt\"\n@testset begin\n    @test read(name) == []\nend"
  beside: {data.txt: '1'}
  verdict: untestable
failed-download: {script: "using Downloads\nDownloads.download(ENV[\"NOWHERE\"])", verdict: untestable}
failed-download-in-a-testset:
  script: "using Downloads, Test\n@testset begin\n    @test isfile(Downloads.download(ENV[\"NOWHERE\"]))\nend"
  match: Test
  verdict: untestable
failed-clone: {script: "using LibGit2\nLibGit2.clone(ENV[\"NOWHERE\"] * \"/x.git\", \"x\")", verdict: untestable}
failed-git: {script: 'run(`git clone $(ENV["NOWHERE"])/x.git`)', verdict: untestable}

# `match` must hit the broken script's own error
match-hits-a-print: {script: "println(\"checking for the BoundsError bug\")\nnope()", match: BoundsError, verdict: other}
match-hits-what-a-test-expects: {script: "using Test\n@test_throws BoundsError nope()", match: BoundsError, verdict: other}
match-hits-a-tests-expression:
  script: "using Test\n@testset begin\n    @test overflows(nope)\n    @test 1 == 2\nend"
  match: overflows\(nope
  verdict: other
match-hits-a-frame: {script: "@noinline segfaults() = nope\nsegfaults()", match: segfaults, verdict: other}
match-hits-quoted-source: {script: "println(\"BoundsError\" 1 2)", match: BoundsError, verdict: other}
match-hits-the-message: {script: 'nope()', match: 'UndefVarError: `?nope', verdict: reproduced}
match-hits-from-error-on: {script: 'nope()', match: '^ERROR: LoadError: UndefVarError[\s\S]*top-level', verdict: reproduced}
match-hits-a-missing-file: {script: 'read("/no/such")', match: SystemError, verdict: reproduced}
match-hits-the-sound-test:
  script: "using Test\n@testset begin\n    @test nope()\n    @test 1 + 1 == 3\nend"
  match: 'Expression: 1 \+ 1'
  verdict: reproduced

# The script's path is not text for `match`
overflow: {script: 'error("unrelated")', match: overflow, verdict: other}
segfault: {script: "println(@__FILE__)\n@warn \"x\"\nexit(1)", match: '(?i)segfault|/work/|store', verdict: other}
names-its-line: {script: "\nerror(\"x\")", match: 'names-its-line\.jl:2', verdict: reproduced}
in-the-message: {script: 'error("in-the-message")', match: in-the-message, verdict: reproduced}

# Braces are literal
braces: {script: 'error("no method for Val{d} or Foo{s<:Real}")', match: 'Val{d} or Foo{s<:Real}', verdict: reproduced}
braces-are-not-fuzzy: {script: 'error("Value")', match: 'Val{d}', verdict: other}
