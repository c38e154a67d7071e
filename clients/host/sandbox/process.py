"""What a bot's process gives up: its parent's files, its privileges, and resources beyond its limits."""

import os
import resource
import signal
import struct
from pathlib import Path

from salvo.host.sandbox import libc

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522

# Node and Go reserve far more addresses than they use. The bound keeps the kernel's page tables small.
_SPARE_ADDRESSES = 32 << 30


def detach() -> None:
    """Keep only the standard streams, die with the host, and be the first to go if memory runs out."""
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    libc.call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    Path("/proc/self/oom_score_adj").write_text("1000")


def drop_privileges() -> None:
    """Give up every capability. With no new privileges, not even root regains them by running a program."""
    libc.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def limit_resources(memory_bytes: int) -> None:
    for kind, most in {
        resource.RLIMIT_DATA: memory_bytes,
        resource.RLIMIT_AS: memory_bytes + _SPARE_ADDRESSES,
        resource.RLIMIT_STACK: 8 << 20,
        resource.RLIMIT_NOFILE: 64,
        # Signals that wait are counted for the whole user, which is the host's too.
        resource.RLIMIT_SIGPENDING: 256,
        # A limit of 0 would still let a crash start the system's collector of core dumps.
        resource.RLIMIT_CORE: 1,
    }.items():
        _, hard = resource.getrlimit(kind)
        limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (limit, limit))
