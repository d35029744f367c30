n = 3
if true
    a = 1
end
let
    a = 2
end
for i in 1:n
    noise()
    boom(a)
end
