# What Julia prints on other systems. The texts are model-written, after the shape of the reports under `like`.
# `shipped` names the entry of matrix.yaml whose bug this is. A text for Windows is fed with CRLF too.

windows access violation:
  like: https://github.com/JuliaLang/julia/issues/51738
  status: 1
  signature: 'crash: EXCEPTION_ACCESS_VIOLATION @ unsafe_load < peek < walk'
  text: |

    Please submit a bug report with steps to reproduce this fault, and any error messages that follow (in their entirety). Thanks.
    Exception: EXCEPTION_ACCESS_VIOLATION at 0x1f2a40c1b7e -- unsafe_load at .\pointer.jl:111 [inlined]
    peek at C:\work\bug.jl:2 [inlined]
    walk at C:\work\bug.jl:3
    in expression starting at C:\work\bug.jl:5
    unsafe_load at .\pointer.jl:111 [inlined]
    peek at C:\work\bug.jl:2 [inlined]
    walk at C:\work\bug.jl:3
    unknown function (ip: 000001f2a40c1bb1)
    jl_apply at C:/workdir/src\julia.h:1982 [inlined]
    do_call at C:/workdir/src\interpreter.c:126
    Allocations: 2906 (Pool: 2897; Big: 9); GC: 0

windows unknown exception:
  like: https://github.com/JuliaData/JuliaDB.jl/issues/289
  status: 1
  signature: 'crash: an unknown exception @ grow_buffer < load_table'
  text: |

    Please submit a bug report with steps to reproduce this fault, and any error messages that follow (in their entirety). Thanks.
    Exception: UNKNOWN at 0x7ffb1c20cf19 -- RaiseException at C:\WINDOWS\System32\KERNELBASE.dll (unknown line)
    in expression starting at C:\work\bug.jl:4
    RaiseException at C:\WINDOWS\System32\KERNELBASE.dll (unknown line)
    Unwind_RaiseException at C:\julia\bin\libgcc_s_seh-1.dll (unknown line)
    _cxa_throw at C:\julia\bin\libstdc++-6.dll (unknown line)
    grow_buffer at C:\depot\artifacts\bin\libtable.dll (unknown line)
    load_table at C:\work\bug.jl:2
    true_main at C:/workdir/src\jlapi.c:582
    mainCRTStartup at C:/workdir/cli\loader_exe.c:58
    BaseThreadInitThunk at C:\WINDOWS\System32\KERNEL32.DLL (unknown line)
    RtlUserThreadStart at C:\WINDOWS\SYSTEM32\ntdll.dll (unknown line)
    Allocations: 5120 (Pool: 5101; Big: 19); GC: 0

windows unreachable:
  like: https://github.com/JuliaLang/julia/issues/29906
  status: 1
  shipped: ntuple-assert-unreachable
  signature: 'crash: EXCEPTION_ILLEGAL_INSTRUCTION (Unreachable reached)'
  text: |
    Unreachable reached at 000001D47A3C0E5B

    Please submit a bug report with steps to reproduce this fault, and any error messages that follow (in their entirety). Thanks.
    Exception: EXCEPTION_ILLEGAL_INSTRUCTION at 0x1d47a3c0e5b -- check_triple at C:\work\bug.jl:3
    in expression starting at C:\work\bug.jl:4
    check_triple at C:\work\bug.jl:3
    unknown function (ip: 000001D47A3C0EA4)
    Allocations: 2906 (Pool: 2897; Big: 9); GC: 0

windows 32-bit unreachable:
  like: https://github.com/JuliaLang/julia/issues/29066
  status: 1
  shipped: ntuple-assert-unreachable
  signature: 'crash: EXCEPTION_ILLEGAL_INSTRUCTION (Unreachable reached)'
  text: |
    Unreachable reached at 0c7f31ae

    Please submit a bug report with steps to reproduce this fault, and any error messages that follow (in their entirety). Thanks.
    Exception: EXCEPTION_ILLEGAL_INSTRUCTION at 0xc7f31ae -- check_triple at C:\work\bug.jl:3
    in expression starting at C:\work\bug.jl:4
    check_triple at C:\work\bug.jl:3

windows abort:
  like: https://github.com/JuliaLang/julia/issues/37694
  status: 3
  signature: 'crash: SIGABRT @ give_up'
  text: |

    [7012] signal (22): SIGABRT
    in expression starting at C:\work\bug.jl:2
    crt_sig_handler at C:/workdir/src\signals-win.c:95
    raise at C:\WINDOWS\System32\msvcrt.dll (unknown line)
    abort at C:\WINDOWS\System32\msvcrt.dll (unknown line)
    give_up at C:\work\bug.jl:1
    Allocations: 2906 (Pool: 2897; Big: 9); GC: 0

windows failed assertion:
  like: https://github.com/JuliaLang/julia/issues/34641
  status: 3
  signature: 'crash: SIGABRT (Assertion failed: slot < count, file PATH, line N)'
  text: |
    Assertion failed: slot < count, file C:/workdir/src/cgutils.cpp, line 812
    This application has requested the Runtime to terminate it in an unusual way.
    Please contact the application's support team for more information.

    signal (22): SIGABRT
    in expression starting at C:\work\bug.jl:3
    raise at C:\WINDOWS\System32\msvcrt.dll (unknown line)
    abort at C:\WINDOWS\System32\msvcrt.dll (unknown line)
    assert at C:\WINDOWS\System32\msvcrt.dll (unknown line)
    emit_field at C:/workdir/src\cgutils.cpp:812

windows abort that Julia does not report:
  like: https://github.com/JuliaInterop/ZMQ.jl/issues/166
  status: 3
  signature: 'crash: SIGABRT'
  text: |

    This application has requested the Runtime to terminate it in an unusual way.
    Please contact the application's support team for more information.

windows stack overflow that Julia catches:
  like: https://github.com/JuliaLang/julia/issues/46870
  status: 1
  signature: 'error: StackOverflowError'
  text: |
    ERROR: LoadError: StackOverflowError:
    Stacktrace:
     [1] down(n::Int64) (repeats 79984 times)
       @ Main C:\work\bug.jl:1
    in expression starting at C:\work\bug.jl:2

windows stack overflow that it does not:
  like: https://github.com/JuliaLang/julia/issues/46870
  status: 0xC00000FD
  signature: 'crash: EXCEPTION_STACK_OVERFLOW'
  text: ''

windows guard page:
  like: https://github.com/JuliaLang/julia/issues/35147
  status: 0x80000001
  signature: 'crash: EXCEPTION_GUARD_PAGE'
  text: ''

windows internal error:
  like: https://github.com/JuliaLang/julia/issues/31577
  status: 0
  shipped: typevar-splat-inference
  signature: 'internal-error: MethodError'
  text: |
    Internal error: encountered unexpected error in runtime:
    MethodError(f=Core.Compiler.typevar_tfunc, args=(Core.Compiler.JLTypeLattice(),), world=0x0000000000001613)
    jl_method_error_bare at C:/workdir/src\gf.c:2208
    abstract_call_known at .\compiler\abstractinterpretation.jl:2017
    jl_type_infer at C:/workdir/src\gf.c:394

windows method error:
  like: https://github.com/JuliaLang/julia/issues/25678
  status: 1
  shipped: generated-codeinfo
  signature: 'error: MethodError: no method matching iterate(::Core.CodeInfo)'
  text: |
    ERROR: LoadError: MethodError: no method matching iterate(::Core.CodeInfo)
    Closest candidates are:
      iterate(!Matched::Union{LinRange, StepRangeLen}) at C:\julia\share\julia\base\range.jl:826
    Stacktrace:
     [1] top-level scope
       @ C:\work\bug.jl:16

windows error while precompiling:
  like: https://github.com/FluxML/Zygote.jl/issues/1456
  status: 1
  phase: precompile
  shipped: zygote
  signature: 'error: MethodError: no method matching iterate(::Core.CodeInfo)'
  text: |
    ERROR: LoadError: MethodError: no method matching iterate(::Core.CodeInfo)
    Stacktrace:
     [1] top-level scope
       @ C:\depot\packages\Zygote\4SSHS\src\precompile.jl:17
    in expression starting at C:\depot\packages\Zygote\4SSHS\src\Zygote.jl:1
    ERROR: LoadError: Failed to precompile Zygote [e88e6eb3-aa80-5325-afca-941959d7151f] to C:\depot\compiled\v1.7\Zygote\jl_A1B2.tmp.

windows argument error:
  like: https://github.com/JuliaLang/julia/issues/53209
  status: 1
  shipped: view-empty-cartesian
  signature: 'error: ArgumentError: number of indices (N) must match the parent dimensionality (N)'
  text: |
    ERROR: LoadError: ArgumentError: number of indices (1) must match the parent dimensionality (0)
    Stacktrace:
     [1] check_parent_index_match
       @ Base .\subarray.jl:43 [inlined]
     [2] top-level scope
       @ C:\work\bug.jl:4

windows assertion error:
  like: https://github.com/EnzymeAD/Enzyme.jl/issues/1738
  status: 1
  shipped: flux-enzyme
  signature: 'error: AssertionError: Static compilation failed'
  text: |
    ERROR: LoadError: AssertionError: Static compilation failed
    Stacktrace:
     [1] compile_method_instance(job::GPUCompiler.CompilerJob)
       @ GPUCompiler C:\depot\packages\GPUCompiler\Y4hSX\src\jlgen.jl:625

macos segmentation fault:
  like: https://github.com/JuliaLang/julia/issues/58096
  status: -11
  shipped: reactant-cache
  signature: 'crash: SIGSEGV @ peek'
  text: |

    [5176] signal 11 (2): Segmentation fault: 11
    in expression starting at /work/bug.jl:2
    peek at /work/bug.jl:1
    jl_sysimg_fvars_base at /julia/lib/julia/sys.dylib (unknown line)
    Allocations: 2906 (Pool: 2897; Big: 9); GC: 0

macos bus error in a worker:
  like: https://github.com/JuliaLang/julia/issues/44891
  status: 1
  signature: 'crash: SIGBUS @ poke'
  text: "      From worker 2:\tsignal (10): Bus error: 10\n      From worker 2:\tin expression starting at none:0\n      From worker 2:\tpoke at /work/bug.jl:1\n"

macos abort:
  like: https://github.com/JuliaLang/julia/issues/50743
  status: -6
  signature: 'crash: SIGABRT @ give_up'
  text: |

    signal (6): Abort trap: 6
    in expression starting at /work/bug.jl:2
    __pthread_kill at /usr/lib/system/libsystem_kernel.dylib (unknown line)
    pthread_kill at /usr/lib/system/libsystem_pthread.dylib (unknown line)
    abort at /usr/lib/system/libsystem_c.dylib (unknown line)
    give_up at /work/bug.jl:1

macos unreachable on Intel:
  like: https://github.com/JuliaRobotics/RigidBodyDynamics.jl/issues/223
  status: -4
  shipped: ntuple-assert-unreachable
  signature: 'crash: SIGILL (Unreachable reached)'
  text: |
    Unreachable reached at 0x10c4f21d3

    [881] signal (4.1): Illegal instruction: 4
    in expression starting at /work/bug.jl:4
    check_triple at /work/bug.jl:3

macos unreachable on Apple silicon:
  like: https://github.com/JuliaLang/julia/pull/51284
  status: -5
  shipped: ntuple-assert-unreachable
  signature: 'crash: SIGTRAP @ check_triple'
  text: |

    [881] signal (5): Trace/BPT trap: 5
    in expression starting at /work/bug.jl:4
    check_triple at /work/bug.jl:3

macos stack overflow in inference:
  like: https://github.com/JuliaLang/julia/issues/58096
  status: 0
  signature: 'internal-error: stack overflow'
  text: |
    Internal error: during type inference of
    down(Base.Val{9000})
    Encountered stack overflow.
    This might be caused by recursion over very long tuples or argument lists.

macos internal error:
  like: https://github.com/JuliaLang/julia/issues/45414
  status: 0
  shipped: typevar-splat-inference
  signature: 'internal-error: MethodError'
  text: |
    Internal error: encountered unexpected error in runtime:
    MethodError(f=Core.Compiler.typevar_tfunc, args=(1,), world=0x0000000000001613)
    jl_method_error_bare at /julia/lib/julia/libjulia-internal.1.10.0.dylib (unknown line)
    abstract_call_known at ./compiler/abstractinterpretation.jl:2017

german, in a precompile worker:
  status: 1
  phase: precompile
  signature: 'crash: SIGSEGV @ peek'
  text: |

    [412] signal (11.1): Speicherzugriffsfehler
    in expression starting at /depot/Bad/src/Bad.jl:3
    peek at /depot/Bad/src/Bad.jl:2
    Allocations: 2906 (Pool: 2897; Big: 9); GC: 0
    ERROR: LoadError: Failed to precompile Bad [0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a] to "/depot/compiled/v1.10/Bad/jl_x".

japanese, in a child that the script survives:
  status: 0
  is_declared_a_crash: true
  signature: 'crash: SIGABRT @ give_up'
  text: |

    [412] signal 6 (-6): 中止
    in expression starting at /work/child.jl:2
    give_up at /work/child.jl:1

french, a signal that is no crash:
  status: 1
  signature: 'error: exit status 1'
  text: |

    [412] signal 15: Complété
    [413] signal (10): Signal défini par l'usager 1
