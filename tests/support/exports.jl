# Prints harness/intake/exports.txt: the names that Base exports, and those that each standard library adds.
const LIBRARIES = [
    "Base.Threads", "Base.Iterators", "LinearAlgebra", "SparseArrays", "Statistics", "Random", "Dates", "Printf", "Test",
    "InteractiveUtils", "Distributed", "Serialization", "Logging", "Sockets", "SharedArrays", "Base64", "UUIDs", "Unicode",
    "Markdown", "SHA", "CRC32c", "Libdl", "Mmap", "FileWatching", "Profile", "DelimitedFiles",
]
exported(loaded) = filter(name -> Base.isexported(loaded, name), names(loaded))
list(library, own) = println(library, ": ", join(filter(name -> occursin(r"^(?:@?[A-Za-z][\w!]*|[⋅×])$", String(name)), own), " "))

taken = union(exported(Base), exported(Core))
list("Base", taken)
for library in LIBRARIES
    loaded = Core.eval(Module(), Meta.parse("import $library as L; L"))
    own = setdiff(exported(loaded), taken, [nameof(loaded)])
    union!(taken, own)
    list(library, own)
end
