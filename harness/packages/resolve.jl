# Builds the active project. Arguments: NAME=UUID=VERSION to add, where UUID and VERSION may be empty.
# With `instantiate`, it downloads what the Manifest names.
println("jlrepro-preloaded|", join((id.name for id in keys(Base.loaded_modules)), ' '))
import Pkg

# Nothing is built here, since all cells share these downloads. Pkg.add has no option for that.
@eval Pkg.Operations buildfile(::String) = ""

# The registries are in the state that the cell asked for. Pkg must neither update them nor add General.
Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
empty!(isdefined(Pkg.Types, :DEFAULT_REGISTRIES) ? Pkg.Types.DEFAULT_REGISTRIES : Pkg.Registry.DEFAULT_REGISTRIES)

function spec(name, uuid, version)
    keys = Dict{Symbol,Any}(:name => String(name))
    isempty(uuid) || (keys[:uuid] = Base.UUID(String(uuid)))
    isempty(version) || (keys[:version] = VersionNumber(version))  # as text, Pkg would take it for a range
    return Pkg.PackageSpec(; keys...)
end

try
    words = split.(ARGS, '=')
    specs = Pkg.Types.PackageSpec[spec(word...) for word in words if length(word) == 3]
    if "instantiate" in ARGS
        Pkg.instantiate()
    else
        isempty(specs) ? Pkg.resolve() : Pkg.add(specs)
        Pkg.instantiate()
    end
    for (uuid, package) in Pkg.dependencies()
        println("jlrepro-source|", package.name, "|", package.source)
    end
catch problem
    println("\njlrepro-failed|", nameof(typeof(problem)), "|", sprint(showerror, problem))
    exit(1)
end
