let a = 1
    b
    if c
        d
    end
end
try
    e
catch
    f
end
map(v) do x
    g
end
@time h
show(i(j), k)
l(m) + n(o)
function p()
    q
end
