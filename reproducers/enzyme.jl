# The first reverse-mode derivative never returns: the process waits on a mutex in the JIT.
using Enzyme

f1(x) = x * x

derivative = autodiff(Reverse, f1, Active, Active(1.0))[1][1]
@assert derivative == 2.0
