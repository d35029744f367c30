# A pointer whose properties are pointers to the fields of what it points at.
module UnsafePointers

struct UnsafePtr{T}
    address::UInt
    UnsafePtr{T}(pointer::Ptr) where {T} = new{T}(UInt(pointer))
end

UnsafePtr(pointer::Ptr{T}) where {T} = UnsafePtr{T}(pointer)
Base.Ptr{T}(wrapped::UnsafePtr) where {T} = Ptr{T}(getfield(wrapped, :address))

function Base.getproperty(wrapped::UnsafePtr{T}, name::Symbol) where {T}
    index = findfirst(==(name), fieldnames(T))
    return UnsafePtr{fieldtype(T, index)}(Ptr{T}(wrapped) + fieldoffset(T, index))
end

rewrap(value) = value isa Ptr ? UnsafePtr(value) : value
Base.getindex(wrapped::UnsafePtr{T}, ::typeof(!)) where {T} = unsafe_load(Ptr{T}(wrapped))
Base.getindex(wrapped::UnsafePtr{T}, index::Integer = 1) where {T} = rewrap(unsafe_load(Ptr{T}(wrapped), index))
Base.setindex!(wrapped::UnsafePtr{T}, value) where {T} = unsafe_store!(Ptr{T}(wrapped), value)

end
