# Precompiles each NAME=UUID, and each extension NAME=UUID=EXTENSION, without loading any of them here.
#
# This is the call that `using` makes. Pkg.precompile would hold back or drop the workers' output, and with it
# an internal error or a hang's backtrace.
is_cached(id) = isdefined(Base, :isprecompiled) ? Base.isprecompiled(id) : !isempty(Base.find_all_in_cache_path(id))

for argument in ARGS
    Base.JLOptions().use_compiled_modules == 1 || break
    name, uuid, extension... = String.(split(argument, '='))
    if isempty(extension)
        id = Base.PkgId(Base.UUID(uuid), name)
        is_cached(id) || Base.compilecache(id)
    elseif isdefined(Base, :get_extension)
        id = Base.PkgId(Base.uuid5(Base.UUID(uuid), extension[1]), extension[1])
        try
            is_cached(id) || Base.compilecache(id)
        catch problem  # `using` goes on after this too
            @error "Error during loading of extension $(id.name) of $name" problem
        end
    end
end
