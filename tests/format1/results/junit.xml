<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="6" failures="0" errors="1" time="58.736">
  <testsuite errors="0" failures="0" name="throws" skipped="0" tests="2" time="14.351">
    <testcase name="throws-linux-julia_1.10.0-fast" classname="throws.linux" time="11.298">
      <system-out>reproduced: error: boom 42 (2 of 2 runs reproduced)

Julia 1.10.0 (from juliaup)

ERROR: LoadError: boom 42
Stacktrace:
 [1] error(::String, ::String, ::SubString{String})
   @ Base ./error.jl:44
 [2] top-level scope
   @ reproducers/throws.jl:3
in expression starting at reproducers/throws.jl:3

jlrepro run throws --cell throws-linux-julia_1.10.0-fast</system-out>
    </testcase>
    <testcase name="throws-linux-julia_1.10-fast" classname="throws.linux" time="3.053">
      <system-out>clean: passed (0 of 2 runs reproduced)

Julia 1.10.4 (1.10, from juliaup)

jlrepro run throws --cell throws-linux-julia_1.10-fast</system-out>
    </testcase>
  </testsuite>
  <testsuite errors="0" failures="0" name="hangs" skipped="0" tests="1" time="5.298">
    <testcase name="hangs-linux-julia_1.10.4" classname="hangs.linux" time="5.298">
      <system-out>reproduced: hang: no CPU and no output after 3.1 s, blocked

Julia 1.10.4 (from juliaup)

The process was blocked (using no CPU).
in expression starting at hangs.jl:1
Every task that Julia showed was idle.

jlrepro run hangs --cell hangs-linux-julia_1.10.4</system-out>
    </testcase>
  </testsuite>
  <testsuite errors="0" failures="0" name="packages" skipped="0" tests="2" time="39.076">
    <testcase name="packages-linux-julia_1.10.4-Leaf_1.2.0" classname="packages.linux" time="18.544">
      <system-out>reproduced: error: exit status 1

Julia 1.10.4 (from juliaup)

wrong answer

jlrepro run packages --cell packages-linux-julia_1.10.4-Leaf_1.2.0</system-out>
    </testcase>
    <testcase name="packages-linux-julia_1.10.4-Leaf_edited" classname="packages.linux" time="20.532">
      <system-out>clean: passed

Julia 1.10.4 (from juliaup)

jlrepro run packages --cell packages-linux-julia_1.10.4-Leaf_edited</system-out>
    </testcase>
  </testsuite>
  <testsuite errors="1" failures="0" name="absent" skipped="0" tests="1" time="0.011">
    <testcase name="absent-linux-julia_1.10.44" classname="absent.linux" time="0.011">
      <error type="untestable" message="untestable: juliaup knows no Julia '1.10.44' for this platform. Did you mean '1.10.4'?">untestable: juliaup knows no Julia '1.10.44' for this platform. Did you mean '1.10.4'?

Julia 1.10.44

jlrepro run absent --cell absent-linux-julia_1.10.44</error>
    </testcase>
  </testsuite>
</testsuites>
