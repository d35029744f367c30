"""Running a cell as often as it asks for, and judging each run. Every workflow that runs cells goes through here."""

from harness.base.errors import Untestable, explain
from harness.matrix.model import Bug, By
from harness.runner.cell_run import CellRun
from harness.verdict.backtrace import where_it_was
from harness.verdict.finding import Finding, most_telling
from harness.verdict.rules import judge
from harness.workflows.baseline import beside_its_baseline


class Examination:
    def __init__(self, run: CellRun, bug: Bug) -> None:
        self.findings: list[Finding] = []
        self.attachments: dict[str, bytes] = {}
        """The logs and dumps of the run that decides."""
        self._run = run
        self._bug = bug

    @property
    def deciding(self) -> Finding:
        return most_telling(self.findings)

    @property
    def ran(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome]

    def repeat(self, times: int, by: By | None = None, *, until_reproduced: bool = False) -> "Examination":
        for _ in range(times):
            verdict = self.once(by).verdict
            if verdict in ("untestable", "skipped") or (until_reproduced and verdict == "reproduced"):
                break
        return self

    def cut_short(self) -> None:
        """The run that was going stands for the cell, whatever earlier ones said."""
        run = self._run
        stacks = where_it_was(run.phases.logs.get(run.phases.current, ""))
        stopped = Untestable("no result: it was interrupted", f"{run.phases.current}.log has its output.", stacks)
        self.findings[:] = [judge(self._bug, run.stopped_by(stopped))]
        self.attachments = run.attachments()

    def once(self, by: By | None = None) -> Finding:
        run, bug, julia = self._run, self._bug, self._run.julia
        try:
            if bug.baseline:
                seen = beside_its_baseline(run, bug)
            else:
                seen = run.observe(lambda early: judge(bug, early).verdict == "reproduced", by)
            finding = judge(bug, seen)
        except Exception as error:  # a fault of our own must not stop the other cells
            finding = judge(bug, run.stopped_by(explain(error)))
        if run.julia is not julia:  # what a Julia said before it had to be mended is not believed
            self.findings.clear()
        self.findings.append(finding)
        if self.deciding is finding:
            self.attachments = run.attachments()
        return finding
