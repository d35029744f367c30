<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="16" failures="0" errors="0" time="14.080">
  <testsuite errors="0" failures="0" name="twice" skipped="0" tests="16" time="14.080">
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.1.0-probe1" classname="twice.linux" time="2.213">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.1.0-probe1</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.2.0-probe1" classname="twice.linux" time="2.563">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.2.0-probe1</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.1.0-probe2" classname="twice.linux" time="0.197">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.1.0-probe2</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.2.0-probe2" classname="twice.linux" time="0.385">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.2.0-probe2</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.1.0-probe3" classname="twice.linux" time="0.204">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.1.0-probe3</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.2.0-probe3" classname="twice.linux" time="0.416">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.2.0-probe3</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.1.0-probe4" classname="twice.linux" time="0.205">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.1.0-probe4</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_1.2.0-probe4" classname="twice.linux" time="0.513">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_1.2.0-probe4</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe1" classname="twice.linux" time="2.479">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe1</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_916300a8f1-probe1" classname="twice.linux" time="2.623">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_916300a8f1-probe1</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe2" classname="twice.linux" time="0.255">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe2</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_916300a8f1-probe2" classname="twice.linux" time="0.442">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_916300a8f1-probe2</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe3" classname="twice.linux" time="0.238">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe3</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_916300a8f1-probe3" classname="twice.linux" time="0.549">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_916300a8f1-probe3</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe4" classname="twice.linux" time="0.259">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_59ecd67b58-probe4</system-out>
    </testcase>
    <testcase name="twice-linux-julia_1.10.4-Leaf_916300a8f1-probe4" classname="twice.linux" time="0.539">
      <system-out>reproduced: error: AssertionError: Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

ERROR: LoadError: AssertionError: Leaf.twice(21) == 42
Stacktrace:
 [1] top-level scope
   @ twice.jl:2
in expression starting at twice.jl:2

jlrepro replay bisect/twice-linux-julia_1.10.4-Leaf_916300a8f1-probe4</system-out>
    </testcase>
  </testsuite>
</testsuites>
