<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="8" failures="0" errors="0" time="22.768">
  <testsuite errors="0" failures="0" name="throws" skipped="0" tests="8" time="22.768">
    <testcase name="throws-linux-julia_1.10.0-fast-probe1" classname="throws.linux" time="4.609">
      <system-out>reproduced: error: boom 42

Julia 1.10.0 (from juliaup)

ERROR: LoadError: boom 42
Stacktrace:
 [1] error(::String, ::String, ::SubString{String})
   @ Base ./error.jl:44
 [2] top-level scope
   @ reproducers/throws.jl:3
in expression starting at reproducers/throws.jl:3

jlrepro replay probes/throws-linux-julia_1.10.0-fast-probe1</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.1-fast-probe1" classname="throws.linux" time="1.349">
      <system-out>clean: passed

Julia 1.10.1 (from juliaup)

jlrepro replay probes/throws-linux-julia_1.10.1-fast-probe1</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.0-fast-probe2" classname="throws.linux" time="6.517">
      <system-out>reproduced: error: boom 42

Julia 1.10.0 (from juliaup)

ERROR: LoadError: boom 42
Stacktrace:
 [1] error(::String, ::String, ::SubString{String})
   @ Base ./error.jl:44
 [2] top-level scope
   @ reproducers/throws.jl:3
in expression starting at reproducers/throws.jl:3

jlrepro replay probes/throws-linux-julia_1.10.0-fast-probe2</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.1-fast-probe2" classname="throws.linux" time="0.829">
      <system-out>clean: passed

Julia 1.10.1 (from juliaup)

jlrepro replay probes/throws-linux-julia_1.10.1-fast-probe2</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.0-fast-probe3" classname="throws.linux" time="4.285">
      <system-out>reproduced: error: boom 42

Julia 1.10.0 (from juliaup)

ERROR: LoadError: boom 42
Stacktrace:
 [1] error(::String, ::String, ::SubString{String})
   @ Base ./error.jl:44
 [2] top-level scope
   @ reproducers/throws.jl:3
in expression starting at reproducers/throws.jl:3

jlrepro replay probes/throws-linux-julia_1.10.0-fast-probe3</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.1-fast-probe3" classname="throws.linux" time="0.762">
      <system-out>clean: passed

Julia 1.10.1 (from juliaup)

jlrepro replay probes/throws-linux-julia_1.10.1-fast-probe3</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.0-fast-probe4" classname="throws.linux" time="3.748">
      <system-out>reproduced: error: boom 42

Julia 1.10.0 (from juliaup)

ERROR: LoadError: boom 42
Stacktrace:
 [1] error(::String, ::String, ::SubString{String})
   @ Base ./error.jl:44
 [2] top-level scope
   @ reproducers/throws.jl:3
in expression starting at reproducers/throws.jl:3

jlrepro replay probes/throws-linux-julia_1.10.0-fast-probe4</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10.1-fast-probe4" classname="throws.linux" time="0.669">
      <system-out>clean: passed

Julia 1.10.1 (from juliaup)

jlrepro replay probes/throws-linux-julia_1.10.1-fast-probe4</system-out>
    </testcase>
  </testsuite>
</testsuites>
