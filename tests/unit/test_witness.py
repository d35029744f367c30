import pytest

from harness.reduce.witness import origin_of


def report(message, *frames):
    trace = [f" [{number}] {function}\n   @ {place}" for number, (function, place) in enumerate(frames, 1)]
    return "\n".join([f"ERROR: LoadError: {message}", "Stacktrace:", *trace, "in expression starting at bug.jl:2"])


@pytest.mark.parametrize(
    ("function", "place"),
    [
        ("days(y::Int64)", "Mine ~/dev/Mine/src/types.jl:190"),
        ("days", "bug.jl:7 [inlined]"),
        ("Main.Mine.days{Int64, Mine.Day}(y::Int64)", "Main.Mine bug.jl:7"),
    ],
)
def test_the_origin_is_the_same_in_a_package_and_in_a_script(function, place):
    frames = [
        ("getindex", "./tuple.jl:31 [inlined]"),
        ("dot(x::Vector{Int64})", "LinearAlgebra /opt/share/julia/stdlib/v1.10/LinearAlgebra/src/generic.jl:9"),
        ('(::Mine.var"#3#4")(x::Int64)', place),
        ("#days#12", place),
        ("macro expansion", place),
        (function, place),
        ("caller()", place),
    ]
    message = "BoundsError: attempt to access NTuple{12, Int64} at index [15]"
    assert origin_of(report(message, *frames)) == [("days", "12", "15")]


def test_addresses_paths_and_generated_names_are_not_among_the_numbers():
    def origin(number, value):
        message = f'got Ptr @0x00{number} from var"#{number}#{number}" in /tmp/{number}/{number}.jl, not {value}'
        return origin_of(report(message, ("top-level scope", "bug.jl:2")))

    assert origin(12, -1.5) == origin(34, -1.5) != origin(12, 1.5)
