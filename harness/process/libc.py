"""Linux's system calls, for setting up the sandbox."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    typed = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(_LIBC, function)(*typed)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"the sandbox could not be set up ({function}: {os.strerror(number)})")
    return result
