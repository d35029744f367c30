"""The CPU and the OS release that a cell ran on. Julia compiles for the very CPU, so a result can depend on it."""

import contextlib
import platform
import sys
from functools import cache

from msgspec import Struct


class Machine(Struct, frozen=True):
    cpu: str
    os: str

    def __str__(self) -> str:
        return f"{self.cpu}, {self.os}"


@cache
def this_machine() -> Machine:
    if sys.platform == "win32":
        import winreg

        cpu = ""
        place = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            cpu = winreg.QueryValueEx(key, "ProcessorNameString")[0]
        system = "Windows {}.{}.{}".format(*sys.getwindowsversion()[:3])
    elif sys.platform == "darwin":
        import subprocess

        asked = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        cpu = subprocess.run(asked, capture_output=True, text=True, check=False).stdout
        system = f"macOS {platform.mac_ver()[0]}"
    else:
        cpu = ""
        system = f"Linux {platform.release()}"
        with contextlib.suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as info:
            cpu = cpu_in(info.read(4000))
        with contextlib.suppress(OSError):
            system = f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {system}"
    return Machine(" ".join(cpu.split()) or platform.machine(), system)


def cpu_in(cpuinfo: str) -> str:
    """ARM has no name there, and virtual machines give one name to many CPUs. Their numbers tell those apart."""
    lines = (line.partition(":") for line in cpuinfo.partition("\n\n")[0].split("\n"))
    fields = {key.strip(): value.strip() for key, _, value in lines}
    name = fields.get("model name") or fields.get("cpu") or platform.machine()
    keys = [key for key in ("cpu family", "model", "CPU implementer", "CPU part") if key in fields]
    numbers = ", ".join(f"{key.split()[-1]} {fields[key]}" for key in keys)
    return f"{name} ({numbers})" if numbers else name
