module Leaf

twice(x) = 2x  # edited
end
