module Leaf

twice(x) = 2x + 1
end
