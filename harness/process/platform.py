"""The `Platform` of this machine."""

import sys

from harness.process.model import Platform

if sys.platform == "win32":
    from harness.process.windows import Windows as ThisPlatform
else:
    from harness.process.posix import Posix as ThisPlatform

PLATFORM: Platform = ThisPlatform()
