function f()
    if a
        b
    elseif c
    elseif d
        e
    else
        g
    end
end
