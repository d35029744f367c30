# Writes the syntax tree of the file ARGS[1] to ARGS[2], a node a line: depth, first byte, end byte, kind.
const Syntax = Base.JuliaSyntax

function outline(io, node, start, depth)
    println(io, depth, ' ', start, ' ', start + Int(Syntax.span(node)), ' ', string(Syntax.kind(node)))
    for child in something(Syntax.children(node), ())
        outline(io, child, start, depth + 1)
        start += Int(Syntax.span(child))
    end
end

tree = Syntax.parseall(Syntax.GreenNode, read(ARGS[1], String); ignore_errors=true)
open(io -> outline(io, tree, 0, 0), ARGS[2], "w")
