<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="2" failures="0" errors="0" time="26.852">
  <testsuite errors="0" failures="0" name="partialsort-allocs" skipped="0" tests="2" time="26.852">
    <testcase name="partialsort-allocs-linux-julia_1.7.2" classname="partialsort-allocs.linux" time="10.957">
      <system-out>clean: passed

Julia 1.7.2 (from conda)

jlrepro run partialsort-allocs.jl --julia 1.7.2,1.10.4 --by allocations --cell partialsort-allocs-linux-julia_1.7.2</system-out>
    </testcase>
    <testcase name="partialsort-allocs-linux-julia_1.10.4" classname="partialsort-allocs.linux" time="15.895">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro run partialsort-allocs.jl --julia 1.7.2,1.10.4 --by allocations --cell partialsort-allocs-linux-julia_1.10.4</system-out>
    </testcase>
  </testsuite>
</testsuites>
