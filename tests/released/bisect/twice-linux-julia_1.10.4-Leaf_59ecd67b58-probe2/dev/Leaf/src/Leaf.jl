module Leaf

twice(x) = 2x  # tidied
end
