# Errors that Julia reports and survives, and failures in workers.

task: {script: "wait_for = errormonitor(@async error(\"task bug\"))\nsleep(4)", match: task bug, since: '1.7', verdict: reproduced, outcome: error}
task-without-match: {script: "errormonitor(@async error(\"task bug\"))\nsleep(4)", since: '1.7', verdict: clean, says: nothing handled}
task-then-a-print:
  script: "errormonitor(@async error(\"other\"))\nsleep(4)\nprintln(\"task bug\")"
  match: task bug
  since: '1.7'
  verdict: clean
  says: "'match' hit"
task-with-a-typo: {script: "bug() = nope\nerrormonitor(@async bug())\nsleep(4)", match: Stacktrace, since: '1.7', verdict: other}
task-typo-leaves-a-wait:
  script: "c = Channel(1)\nerrormonitor(@async put!(c, nope))\ntake!(c)"
  keys: {idle_timeout: 2}
  since: '1.7'
  verdict: other
task-typo-fails-a-check:
  script: "done = Ref(false)\nerrormonitor(@async (nope(); done[] = true))\nsleep(4)\n@assert done[]"
  since: '1.7'
  verdict: other
timer: {script: "Timer(_ -> error(\"timer bug\"), 0.1)\nsleep(4)", match: timer bug, since: '1.8', verdict: reproduced}
finalizer: {script: "finalizer(_ -> error(\"final bug\"), Ref(1))\nGC.gc()", match: final bug, verdict: reproduced}
exit-hook: {script: 'atexit(() -> error("exit bug"))', match: exit bug, verdict: reproduced, outcome: error}
exit-hook-with-hints: {script: 'atexit(() -> sqrt("a"))', match: 'no method matching sqrt', verdict: reproduced}
exit-hook-after-a-print: {script: "println(\"exit bug\")\natexit(() -> error(\"other\"))", match: exit bug, verdict: clean}
logged: {script: "try error(\"the bug\") catch e; @error \"x\" exception=(e, catch_backtrace()) end", match: the bug, verdict: clean, says: "'match' hit"}
printed: {script: 'println("ERROR: the bug")', match: the bug, verdict: clean, says: "'match' hit"}
worker-crash:
  script: "using Distributed\naddprocs(1)\nremotecall_fetch(() -> println(unsafe_load(Ptr{Int}(8))), 2)"
  keys: {bug: {outcome: crash}}
  verdict: reproduced
worker-typo: {script: "using Distributed\naddprocs(1)\nf() = 1\nremotecall_fetch(f, 2)", verdict: other}
worker-unhandled:
  script: |
    using Distributed
    addprocs(1)
    @everywhere tasks = Channel(1)
    @everywhere fail() = (put!(tasks, current_task()); error("worker bug"))
    remote_do(fail, 2)
    @everywhere 2 wait(take!(tasks))
  match: worker bug
  keys: {flags: []}
  verdict: reproduced
worker-unhandled-typo:
  script: |
    using Distributed
    addprocs(1)
    @everywhere tasks = Channel(1)
    @everywhere fail() = (put!(tasks, current_task()); nope)
    remote_do(fail, 2)
    @everywhere 2 wait(take!(tasks))
  match: Stacktrace
  keys: {flags: []}
  verdict: other
  says: uses nope
worker-error: {script: "using Distributed\nremotecall_fetch(() -> [1][2], 1)", verdict: reproduced}
worker-missing-file: {script: "using Distributed\npmap(read, [\"/no/such\"])", verdict: other}
too-many-files: {script: 'throw(SystemError("opening file \"a\"", 24))', verdict: untestable}
empty: {script: '', verdict: clean, says: has no code}
all-comment: {script: "# error(1)\n#=\nerror(2)\n=#\n", verdict: clean, says: has no code}
