<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="8" failures="3" errors="0" time="12.410">
  <testsuite errors="0" failures="1" name="Sums" skipped="0" tests="2" time="12.410">
    <testcase name="Sums-linux-julia_1.10.4-Leaf_1.1.0" classname="Sums.linux" time="4.397">
      <system-out>clean: passed

Julia 1.10.4 (from conda)

jlrepro run ./Sums --julia 1.10.4 --package Leaf=1.1.0,1.2.0 --registry /registry/registry --cell Sums-linux-julia_1.10.4-Leaf_1.1.0</system-out>
    </testcase>
    <testcase name="Sums-linux-julia_1.10.4-Leaf_1.2.0" classname="Sums.linux" time="8.013">
      <failure type="reproduced" message="reproduced: error: Test Failed: Expression: Sums.Leaf.twice(21) == 42">reproduced: error: Test Failed: Expression: Sums.Leaf.twice(21) == 42

Julia 1.10.4 (from conda)

twice: Test Failed at runtests.jl:4
  Expression: Sums.Leaf.twice(21) == 42
   Evaluated: 43 == 42

ERROR: LoadError: Some tests did not pass: 1 passed, 1 failed, 0 errored, 0 broken.
...

jlrepro run ./Sums --julia 1.10.4 --package Leaf=1.1.0,1.2.0 --registry /registry/registry --cell Sums-linux-julia_1.10.4-Leaf_1.2.0</failure>
    </testcase>
  </testsuite>
  <testsuite errors="0" failures="0" name="Sums-linux-julia_1.10.4-Leaf_1.1.0" skipped="0" tests="3" time="0.000">
    <testcase name="arithmetic" classname="Sums-linux-julia_1.10.4-Leaf_1.1.0" time="0.000" />
    <testcase name="arithmetic/once" classname="Sums-linux-julia_1.10.4-Leaf_1.1.0" time="0.000" />
    <testcase name="arithmetic/twice" classname="Sums-linux-julia_1.10.4-Leaf_1.1.0" time="0.000" />
  </testsuite>
  <testsuite errors="0" failures="2" name="Sums-linux-julia_1.10.4-Leaf_1.2.0" skipped="0" tests="3" time="0.000">
    <testcase name="arithmetic" classname="Sums-linux-julia_1.10.4-Leaf_1.2.0" time="0.000">
      <failure type="fail" message="a testset inside it failed" />
    </testcase>
    <testcase name="arithmetic/once" classname="Sums-linux-julia_1.10.4-Leaf_1.2.0" time="0.000" />
    <testcase name="arithmetic/twice" classname="Sums-linux-julia_1.10.4-Leaf_1.2.0" time="0.000">
      <failure type="fail" message="error: Test Failed: Expression: Sums.Leaf.twice(N) == N">Test Failed at runtests.jl:4
  Expression: Sums.Leaf.twice(21) == 42
   Evaluated: 43 == 42</failure>
    </testcase>
  </testsuite>
</testsuites>
