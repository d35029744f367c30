<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="1" failures="0" errors="0" time="2.317">
  <testsuite errors="0" failures="0" name="report" skipped="0" tests="1" time="2.317">
    <testcase name="report-linux-julia_1.10.1" classname="report.linux" time="2.317">
      <system-out>reproduced: error: ArgumentError: number of indices (1) must match the parent dimensionality (2)

Julia 1.10.1 (from conda)

ERROR: ArgumentError: number of indices (1) must match the parent dimensionality (2)
Stacktrace:
  [1] check_parent_index_match(parent::Matrix{Int64}, ::Tuple{Bool})
    @ Base ./subarray.jl:43
  [2] check_parent_index_match(parent::Matrix{Int64}, indices::Tuple{CartesianIndices{…}, Base.Slice{…}})
    @ Base ./subarray.jl:41
  [3] SubArray
    @ ./subarray.jl:21 [inlined]
  [4] SubArray
    @ ./subarray.jl:32 [inlined]
...
  [8] top-level scope
    @ report.jl:4
...

jlrepro replay triage/triage-report/14ef97b0/cells/report-linux-julia_1.10.1</system-out>
    </testcase>
  </testsuite>
</testsuites>
