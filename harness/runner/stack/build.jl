# Has Pkg run the build script of one package, given by its UUID. Pkg.build would also build all that it needs.
import Pkg

Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
uuids = [Base.UUID(ARGS[1])]
Pkg.Operations.build_versions(Pkg.Types.Context(), VERSION < v"1.7-" ? uuids : Set(uuids); verbose=true)
