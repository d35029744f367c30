using Sums, Test
@testset "arithmetic" begin
    @testset "once" begin @test Sums.Leaf.twice(0) >= 0 end
    @testset "twice" begin @test Sums.Leaf.twice(21) == 42 end
end
