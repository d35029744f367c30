module Sums
import Leaf; 

end
