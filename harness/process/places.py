"""The paths that every sandbox has."""

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
"""Each is empty, writable and the sandbox's own."""
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
STREAMS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}
