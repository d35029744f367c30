using Leaf
@assert Leaf.twice(21) == 42
