# Precompiles what it is told to, one job after another, without loading anything here. Arguments: the file in which each
# job appears, and what to print after it. A job's lines are a project, a depot path, and targets: NAME=UUID, or
# NAME=UUID=EXTENSION followed by the extensions that it may load. After a `?`, an extension may fail.
# An empty job is the last.
#
# This is the call that `using` makes. Pkg.precompile would hold back or drop the workers' output, and with it
# an internal error or a hang's backtrace.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false

function identify(target)
    name, uuid, extension... = String.(split(target, '='))
    parent = Base.UUID(uuid)
    return isempty(extension) ? Base.PkgId(parent, name) : Base.PkgId(Base.uuid5(parent, extension[1]), extension[1])
end

function is_cached(id)
    Base.root_module_exists(id) && return true
    caches = Base.find_all_in_cache_path(id)
    isempty(caches) && return false
    isdefined(Base, :isprecompiled) && return Base.isprecompiled(id)
    return any(cache -> Base.stale_cachefile(Base.locate_package(id), cache) !== true, caches)
end

function compile_extension(id, loadable)
    Core.eval(Base, :(loading_extension = true))
    try
        isdefined(Base, :loadable_extensions) ? Base.compilecache(id; loadable_exts=loadable) : Base.compilecache(id)
    finally
        Core.eval(Base, :(loading_extension = false))
    end
end

function compile(line)
    may_fail = startswith(line, '?')
    target, loadable... = split(lstrip(line, '?'))
    id, is_an_extension = identify(target), count(==('='), target) == 2
    is_an_extension && !isdefined(Base, :get_extension) && return
    is_cached(id) && return
    is_an_extension || return Base.compilecache(id)
    try
        compile_extension(id, Base.PkgId[identify(other) for other in loadable])
    catch problem
        may_fail || rethrow()
        @error "Error during loading of extension $(id.name) of $(split(target, '=')[1])" problem  # as `using` goes on
    end
end

function jlrepro_host(inbox, done)
    while true
        while !isfile(inbox)
            Libc.systemsleep(0.003)
        end
        job = readlines(inbox)
        rm(inbox)
        isempty(job) && return
        project, depots, targets... = job
        ENV["JULIA_PROJECT"], ENV["JULIA_DEPOT_PATH"] = project, depots
        Base.ACTIVE_PROJECT[] = project
        append!(empty!(DEPOT_PATH), split(depots, Sys.iswindows() ? ';' : ':'))
        for line in targets
            Base.JLOptions().use_compiled_modules == 1 && compile(line)
        end
        print(done)
    end
end

jlrepro_host(ARGS...)
