"""Making builds start on glibc 2.41 and later.

Official Julia 1.9 to 1.10.8 and 1.11 to 1.11.3, and conda-forge's from 1.8, have a libopenlibm that asks for an
executable stack. It needs none, and glibc now refuses to load it.
"""

import struct
from pathlib import Path

from harness.base import files

REFUSAL = "cannot enable executable stack"
_PT_GNU_STACK, _PF_X = 0x6474E551, 1


def mend(build: Path) -> tuple[str, ...]:
    """Says what it changed. Nothing outside `build` is written to, even through a link."""
    done = []
    for library in sorted({path.resolve() for path in build.glob("lib/julia/libopenlibm.so*")}):
        if not library.is_relative_to(build.resolve()) or not library.is_file():
            continue
        content = library.read_bytes()
        if (mended := without_executable_stack(content)) != content:
            mode = library.stat().st_mode
            files.write_atomically(library, mended)
            library.chmod(mode)
            done.append(f"cleared the executable-stack flag of {library.name}")
    return tuple(done)


def without_executable_stack(elf: bytes) -> bytes:
    """What is no whole ELF file stays as it is, for the check that follows the install."""
    if not elf.startswith(b"\x7fELF"):
        return elf
    order = "<" if elf[5:6] == b"\x01" else ">"
    # Where the program headers are, their size and their number; then one header's type and flags.
    table = "28xI10xHH"
    header = "I20xI"
    flags_at = 24
    if elf[4:5] == b"\x02":  # 64 bits
        table = "32xQ14xHH"
        header = "II"
        flags_at = 4
    mended = bytearray(elf)
    try:
        start, size, count = struct.unpack_from(order + table, elf)
        for place in (start + number * size for number in range(count)):
            kind, flags = struct.unpack_from(order + header, elf, place)
            if kind == _PT_GNU_STACK:
                struct.pack_into(f"{order}I", mended, place + flags_at, flags & ~_PF_X)
    except struct.error:
        return elf
    return bytes(mended)
