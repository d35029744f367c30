# PythonCall only adds methods to these.
module Tables

for name in (:istable, :columnaccess, :columns)
    @eval function $name end
end

end
