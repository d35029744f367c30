# Writes the script ARGS[1] to ARGS[2] in the form ARGS[3]: `plain` for a transcript, and `transcript` for plain code.
include(joinpath(@__DIR__, "..", "runner", "hosts", "entries.jl"))

lines = read_lines(ARGS[1])
open(ARGS[2], "w") do file
    if ARGS[3] == "plain"
        foreach(entry -> println(file, rstrip(entry.code)), transcript_entries(lines))
    else
        for entry in plain_entries(lines)
            println(file, "julia> ", replace(rstrip(entry.code), '\n' => "\n       "))
        end
    end
end
