<?xml version='1.0' encoding='utf-8'?>
<testsuites name="jlrepro" tests="1" failures="0" errors="0" time="2.845">
  <testsuite errors="0" failures="0" name="report" skipped="0" tests="1" time="2.845">
    <testcase name="report-linux-julia_1.10.2" classname="report.linux" time="2.845">
      <system-out>clean: passed

Julia 1.10.2 (from conda)

jlrepro replay triage/triage-report/3cc08c64/cells/report-linux-julia_1.10.2</system-out>
    </testcase>
  </testsuite>
</testsuites>
