# Builds the active project. Arguments: NAME=UUID=VERSION to add, where UUID and VERSION may be empty, and
# NAME=UUID=VERSION=held for a version to keep if that can be done. With `instantiate`, it downloads what the Manifest
# names. Each line of ../lowest.txt has one of the names, and the versions of which it gets the first that resolves.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false  # for this module alone

print("jlrepro-preloaded|")
for id in keys(Base.loaded_modules)
    print(id.name, " ")
end
println()
filter!(!=("@"), LOAD_PATH)  # or a Manifest could put code of its own in the place of Pkg or a library of Pkg's
import Pkg
const BEFORE_OUR_CHANGES = Base.get_world_counter()

Base.include(@__MODULE__, joinpath(@__DIR__, "..", "julia", "internals.jl"))
needs(Pkg.Operations, :buildfile, Tuple{String})
needs(Pkg.Operations, :gen_build_code, Tuple{String})
needs(Pkg, :UPDATED_REGISTRY_THIS_SESSION)

# The two changes below void the compiled code of their callers. Those run once, so compiling them again would cost more.
for home in Any[Pkg.API, Pkg.Operations]
    Core.eval(home, :(Base.Experimental.@compiler_options compile=min optimize=0 infer=false))
end

# Nothing is built here, since all cells share these downloads. Pkg.add has no option for that.
@eval Pkg.Operations buildfile(::String) = ""

# Pkg starts a package's .pkg/select_artifacts.jl, which gets only the cell's variables, and its sandbox.
@eval function Pkg.Operations.gen_build_code(file::String; options...)
    plain = Base.invoke_in_world(BEFORE_OUR_CHANGES, Pkg.Operations.gen_build_code, file; options...)
    if haskey(ENV, "JLREPRO_LAUNCHER")
        return Cmd(String[split(ENV["JLREPRO_LAUNCHER"], '\n'); dirname(dirname(file)); plain.exec])
    end
    withheld = split(get(ENV, "JLREPRO_WITHHELD", ""), '=')
    return setenv(plain, [name => value for (name, value) in ENV if !(name in [withheld; "JLREPRO_WITHHELD"])])
end

haskey(ENV, "JLREPRO_FORGES") && include("guard.jl")

# The registries are in the state that the cell asked for. Pkg must neither update them nor add General.
Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
empty!(isdefined(Pkg.Types, :DEFAULT_REGISTRIES) ? Pkg.Types.DEFAULT_REGISTRIES : Pkg.Registry.DEFAULT_REGISTRIES)

function spec(name, uuid, version)
    keys = Dict{Symbol,Any}(:name => String(name))
    isempty(uuid) || (keys[:uuid] = Base.UUID(String(uuid)))
    isempty(version) || (keys[:version] = VersionNumber(version))  # as text, Pkg would take it for a range
    return Pkg.PackageSpec(; keys...)
end

# Gives the conflict, if there is one.
function try_to_add(specs, held, files)
    foreach(((path, text),) -> text === nothing ? rm(path; force=true) : write(path, text), files)
    names = [package.name for package in specs]
    only_held = [spec(name, uuid, "") for (name, uuid) in held if !(name in [names; keys(Pkg.project().dependencies)...])]
    free = filter(package -> !(package.name in first.(held)), specs)
    wanted = Pkg.Types.PackageSpec[free; [spec(word[1:3]...) for word in held]]
    try
        isempty(wanted) ? Pkg.resolve() : Pkg.add(deepcopy(wanted); preserve=Pkg.PRESERVE_ALL)
    catch problem
        nameof(typeof(problem)) === :ResolverError ? (return problem) : rethrow()
    end
    isempty(only_held) || Pkg.rm(only_held)
    return nothing
end

# Pkg's own tiers would let go of all indirect packages at once. This lets go of those that a conflict names, one at a
# time, and then takes back each that it can.
function add_holding(specs, held, files)
    released = empty(held)
    while (conflict = try_to_add(specs, held, files)) !== nothing
        named = [found[1] for found in eachmatch(r"(\w+)(?:\e\[\d+m)* \[\w{8}\]", sprint(showerror, conflict))]
        places = filter(!isnothing, indexin(named, first.(held)))
        isempty(places) && throw(conflict)
        push!(released, splice!(held, places[1]))
    end
    is_resolved = true
    for word in released[1:(end - 1)]
        is_resolved = try_to_add(specs, [held; [word]], files) === nothing
        is_resolved && push!(held, word)
    end
    is_resolved || try_to_add(specs, held, files)
end

# Pkg cannot be asked for the lowest versions, and all of them at once often conflict. Then each package in turn gets the
# lowest that resolves beside those before it. Gives `specs` with the versions that it added.
function add_lowest(specs, candidates, files)
    pinned(chosen) = [haskey(chosen, one.name) ? spec(one.name, string(one.uuid), chosen[one.name]) : one for one in specs]
    resolves(chosen) = try_to_add(pinned(chosen), [], files) === nothing
    if !any(isempty ∘ last, candidates)
        floor = Dict(name => versions[1] for (name, versions) in candidates)
        resolves(floor) && return pinned(floor)
    end
    conflict = try_to_add(specs, [], files)
    conflict === nothing || throw(conflict)
    chosen = Dict{String,String}()
    for (name, versions) in candidates
        place = findfirst(version -> resolves(merge(chosen, Dict(name => version))), versions)
        place === nothing && error("no version of $name that the cell allows can be installed beside the rest")
        chosen[name] = versions[place]
    end
    return pinned(chosen)
end

# A standard library has only the version that its Julia comes with.
function candidates_in(file, specs)
    is_fixed(name) = any(one -> one.name == name && Pkg.Types.is_stdlib(one.uuid), specs)
    lines = isfile(file) ? split.(readlines(file)) : []
    return [String(words[1]) => String.(words[2:end]) for words in lines if !is_fixed(words[1])]
end

try
    specs, held = Pkg.Types.PackageSpec[], Vector{SubString{String}}[]
    for argument in ARGS
        word = split(argument, '=')
        length(word) == 3 && push!(specs, spec(word[1], word[2], word[3]))
        length(word) == 4 && push!(held, word)
    end
    project = dirname(Base.active_project())
    files = [path => isfile(path) ? read(path) : nothing for path in joinpath.(project, ["Project.toml", "Manifest.toml"])]
    candidates = candidates_in(joinpath(dirname(project), "lowest.txt"), specs)
    isempty(candidates) || (specs = add_lowest(specs, candidates, files))
    if !isempty(held)
        add_holding(specs, held, files)
    elseif isempty(candidates) && !("instantiate" in ARGS)
        isempty(specs) ? Pkg.resolve() : Pkg.add(specs)
    end
    Pkg.instantiate()
    for (uuid, package) in Pkg.dependencies()
        println("jlrepro-source|", package.name, "|", package.source)
    end
catch problem
    println("\njlrepro-failed|", nameof(typeof(problem)), "|", sprint(showerror, problem))
    exit(1)
end
