#= two
lines =#
function f()
    # inside

    "# kept"  # beside
end
