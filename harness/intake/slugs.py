"""The five letters in `packages/Name/Ab1cD/`, which name one release exactly."""

import contextlib
import string
import uuid

from harness.packages.registry import Registry

_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits
_POLYNOMIAL = 0x82F63B78


def _crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ _POLYNOMIAL if crc & 1 else crc >> 1
    return crc ^ 0xFFFFFFFF


def slug_of(package_uuid: str, tree: str) -> str:
    """As `Base.version_slug` computes it."""
    crc = _crc32c(uuid.UUID(package_uuid).bytes[::-1] + bytes.fromhex(tree))
    slug = ""
    for _ in range(5):
        crc, digit = divmod(crc, len(_DIGITS))
        slug += _DIGITS[digit]
    return slug


def versions_by_slug(registries: list[Registry], name: str) -> dict[str, str]:
    found = {}
    for registry in registries:
        package_uuid = registry.uuids.get(name, "")
        for version, entry in registry.table(package_uuid, "Versions").items():
            with contextlib.suppress(KeyError, ValueError):
                found[slug_of(package_uuid, entry["git-tree-sha1"])] = version
    return found
