"""A real package of over 4,000 lines with a bug in it: the Dates library of an installed Julia, under another name."""

import re

from support import julias
from support.registry import uuid_of, write

# What is replaced, what takes its place, and a script that shows it.
BUGS = {
    "error": (
        "daysinmonth(y,m) = DAYSINMONTH[m] +",
        "daysinmonth(y,m) = DAYSINMONTH[m + (y == 1999 ? 12 : 0)] +",
        "using Calendar\nprintln(Date(1998, 12, 31) + Month(3))\n",
    ),
    "wrong value": (
        "dayofweek(days) = mod1(days, 7)",
        "dayofweek(days) = mod(days, 7)",
        "using Calendar\nsunday = Date(2024, 3, 17)\n@assert dayofweek(sunday) == 7\n",
    ),
    "crash": (
        "isleapyear(y::Integer) = ",
        "isleapyear(y::Integer) = y == 2100 ? unsafe_load(Ptr{Bool}(8)) : ",
        "using Calendar\nprintln(lastdayofmonth(Date(2100, 2, 3)))\n",
    ),
}


def write_planted(folder, kind):
    """Gives the script, and the number of the package's lines."""
    find, replacement, script = BUGS[kind]
    original = julias.julia("1.10.4").parents[1] / "share" / "julia" / "stdlib" / "v1.10" / "Dates"
    texts = {file.name: re.sub(r"\bDates\b", "Calendar", file.read_text()) for file in original.glob("src/*.jl")}
    assert sum(text.count(find) for text in texts.values()) == 1
    for name, text in texts.items():
        write(folder / "src" / name.replace("Dates", "Calendar"), text.replace(find, replacement))
    project = re.sub(r'(?m)^uuid = ".*"', f'uuid = "{uuid_of("Calendar")}"', (original / "Project.toml").read_text())
    write(folder / "Project.toml", project.replace('"Dates"', '"Calendar"'))
    return script, sum(text.count("\n") for text in texts.values())
