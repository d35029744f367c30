"""A real package of nearly 4,000 lines with a bug in it: an installed Julia's Dates, under another name."""

import re

from support import julias
from support.registry import uuid_of, write

# What is replaced, what takes its place, and a script that shows it.
BUGS = {
    "error": (
        "daysinmonth(y,m) = DAYSINMONTH[m] +",
        "daysinmonth(y,m) = DAYSINMONTH[m + (y == 1999 ? 12 : 0)] +",
        "using Almanac\nprintln(Date(1998, 12, 31) + Month(3))\n",
    ),
    "wrong value": (
        "dayofweek(days) = mod1(days, 7)",
        "dayofweek(days) = mod(days, 7)",
        "using Almanac\nsunday = Date(2024, 3, 17)\n@assert dayofweek(sunday) == 7\n",
    ),
    "crash": (
        "isleapyear(y) = ",
        "isleapyear(y) = y == 2100 ? unsafe_load(Ptr{Bool}(8)) : ",
        "using Almanac\nprintln(lastdayofmonth(Date(2100, 2, 3)))\n",
    ),
}


def write_planted(folder, kind):
    """Gives the script, and the number of the package's lines."""
    find, replacement, script = BUGS[kind]
    original = julias.julia("1.10.4").parents[1] / "share" / "julia" / "stdlib" / "v1.10" / "Dates"
    texts = {file.name: re.sub(r"\bDates\b", "Almanac", file.read_text()) for file in original.glob("src/*.jl")}
    assert sum(text.count(find) for text in texts.values()) == 1
    for name, text in texts.items():
        write(folder / "src" / name.replace("Dates", "Almanac"), text.replace(find, replacement))
    project = re.sub(r'(?m)^uuid = ".*"', f'uuid = "{uuid_of("Almanac")}"', (original / "Project.toml").read_text())
    write(folder / "Project.toml", project.replace('"Dates"', '"Almanac"'))
    return script, sum(text.count("\n") for text in texts.values())
