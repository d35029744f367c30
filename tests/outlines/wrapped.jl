let
    x = 1
    noise()
    boom(x)
end
