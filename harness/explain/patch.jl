# Evaluates each statement of a block in a module, as if it stood at that line of that file.
macro patch(home, file, line, block)
    shift = line - __source__.line - 1
    placed(code) = code isa LineNumberNode ? LineNumberNode(code.line + shift, Symbol(file)) :
                   code isa Expr ? Expr(code.head, map(placed, code.args)...) : code
    return :(Core.eval($(esc(home)), $(QuoteNode(Expr(:toplevel, placed(block).args...)))))
end
#--- outdated
const OUTDATED = []
methods_of(kind) = [one.method for one in Base._methods_by_ftype(Tuple{kind,Vararg{Any}}, -1, Base.get_world_counter())]
function outdate(home, name, file, lines)
    callee = try Core.eval(home, Meta.parse(lstrip(name, ':'))) catch; return end  # it may be a type variable
    kind = startswith(name, "::") ? callee : callee isa Type ? Type{<:callee} : typeof(callee)
    append!(OUTDATED, [kind => m for m in methods_of(kind) if basename(string(m.file)) == file && m.line in lines])
end
#--- removal
for (kind, method) in OUTDATED
    method in methods_of(kind) && Base.delete_method(method)
end
#--- library
library(name, uuid) = Base.require(Base.PkgId(Base.UUID(uuid), name))
#--- loading
# Code loading runs in the world in which Julia started, unless it is told of a later one.
isdefined(Base, :_require_world_age) && (Base._require_world_age[] = Base.get_world_counter())
#--- compiler
# So does the compiler. It has to be compiled, by its old self, before it can take over.
let Compiler = Core.Compiler
    sample(x) = sum(i -> string(i, x) |> length, sort(collect(1:x)))
    Base.invokelatest(code_typed, sample, (Int,))
    for method in methods(Compiler.typeinf_ext_toplevel)
        Base.isdispatchtuple(method.sig) && precompile(method.sig)
    end
    ccall(:jl_set_typeinf_func, Cvoid, (Any,), Compiler.typeinf_ext_toplevel)
end
