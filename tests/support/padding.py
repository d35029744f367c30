"""A long, working script around a bug, such as a reporter would paste."""

import random

BLOCKS = [
    """
# Summaries of batch {n}
struct Batch{n}
    label::String
    values::Vector{{Float64}}
end
function spread{n}(batch::Batch{n}; trim=0)
    ordered = sort(batch.values)
    low, high = ordered[1 + trim], ordered[end - trim]
    return high - low
end
batch{n} = Batch{n}("b{n}", [1.0, {a}.5, {b}.0])
push!(totals, spread{n}(batch{n}))
""",
    """
let weights = Dict("a" => {a}, "b" => {b})
    for (key, weight) in weights
        if weight > 3
            push!(totals, weight)
        end
    end
end
""",
    """
@testset "case {n}" begin
    squares = [k^2 for k in 1:{a}]
    @test length(squares) == {a}
    @test sum(totals) >= 0
end
""",
    """
function countdown{n}(k)
    steps = 0
    while k > 0
        k -= 1; steps += 1
    end
    steps
end
const LIMIT{n} = countdown{n}({b})
println("limit ", LIMIT{n})
""",
]


def top_level_statements(script):
    statements = []
    for line in script.splitlines():
        if line.startswith((" ", "end", "else")):
            statements[-1] += f"\n{line}"
        elif line and not line.startswith("#"):
            statements.append(line)
    return statements


def padded(script, seed=0, lines=300):
    """The bug's statements keep their order, scattered among the others."""
    chance, parts = random.Random(seed), []
    while sum(part.count("\n") for part in parts) < lines - script.count("\n"):
        parts.append(chance.choice(BLOCKS).format(n=len(parts), a=chance.randint(2, 9), b=chance.randint(2, 9)))
    own = top_level_statements(script)
    for place, statement in reversed(
        list(zip(sorted(chance.choices(range(1, len(parts)), k=len(own))), own, strict=True))
    ):
        parts.insert(place, f"{statement}\n")
    return "using Test\ntotals = Float64[]\n" + "".join(parts)


def size(script):
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in script.splitlines())
