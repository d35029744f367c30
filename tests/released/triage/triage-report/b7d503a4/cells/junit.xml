<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="2" failures="0" errors="0" time="2.338">
  <testsuite errors="0" failures="0" name="report" skipped="0" tests="2" time="2.338">
    <testcase name="report-linux-julia_1.10.1" classname="report.linux" time="1.996">
      <system-out>reproduced: error: ArgumentError: number of indices (1) must match the parent dimensionality (2)

Julia 1.10.1 (from conda)

ERROR: LoadError: ArgumentError: number of indices (1) must match the parent dimensionality (2)
Stacktrace:
 [1] check_parent_index_match(parent::Matrix{Int64}, ::Tuple{Bool})
   @ Base ./subarray.jl:43
 [2] check_parent_index_match(parent::Matrix{Int64}, indices::Tuple{CartesianIndices{0, Tuple{}}, Base.Slice{Base.OneTo{Int64}}})
   @ Base ./subarray.jl:41
 [3] SubArray
   @ ./subarray.jl:21 [inlined]
 [4] SubArray
   @ ./subarray.jl:32 [inlined]
...
 [8] top-level scope
   @ report.jl:2
in expression starting at report.jl:2

jlrepro replay triage/triage-report/b7d503a4/cells/report-linux-julia_1.10.1</system-out>
    </testcase>
    <testcase name="report-linux-julia_1.10.2" classname="report.linux" time="0.342">
      <system-out>clean: passed

Julia 1.10.2 (from conda)

jlrepro replay triage/triage-report/b7d503a4/cells/report-linux-julia_1.10.2</system-out>
    </testcase>
  </testsuite>
</testsuites>
