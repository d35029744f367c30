f(used, unused) = used
f(1, 2)
g(3, 4; k=5)
[6, 7]
h(8)
