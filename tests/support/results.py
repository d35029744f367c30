from msgspec.structs import replace

from harness.results import folder
from harness.results.record import JuliaRecord, Result
from harness.verdict import failure


def result(verdict="clean", julia="1.10.0", os="linux", name="bug", **keys):
    """A record such as a run would write. Capitalised keys are package axes."""
    axes = {key: keys.pop(key) for key in list(keys) if key[0].isupper()}
    cell_id = "-".join([name, os, f"julia_{julia}", *axes.values(), *filter(None, [keys.get("variant")])])
    outcome = {"clean": "pass", "reproduced": "hang", "other": "error"}.get(verdict)
    made = Result(
        id=cell_id,
        run="run",
        started="2026-03-02T03:00:00Z",
        reproducer=name,
        os=os,
        julia=JuliaRecord(julia, keys.pop("version", julia), "juliaup"),
        axes=axes,
        packages=axes,
        verdict=verdict,
        outcome=outcome,
        phase="run",
        surprise=verdict == "other",
        reason=f"{outcome}: something",
        rerun=("jlrepro", "run", name, "--cell", cell_id),
    )
    return replace(made, **keys)


def save(path, results):
    path.mkdir(parents=True, exist_ok=True)
    (path / folder.MERGED).write_bytes(folder.encode(results))


def same_signature(wanted, seen):
    return failure.same(failure.named(wanted), failure.named(seen))
