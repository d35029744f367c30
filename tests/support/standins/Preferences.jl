# No preference is ever set.
module Preferences

macro load_preference(name, default = nothing)
    return esc(default)
end

end
