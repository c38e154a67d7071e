"""The wall around everything but files: a seccomp filter that refuses each call that is not listed here.

A refused call fails with EPERM, so that the bot's author gets a traceback. A call by another
architecture's convention kills the process. An argument is only ever tested for being allowed, so
stray bits in it cannot slip past a test. The numbers are the same on x86-64 and ARM64.
"""

import errno
import os
import signal
import termios
from typing import Protocol

from salvo.host.sandbox.command import NoSandbox

_ALLOWED = {
    "memory": "brk madvise membarrier mprotect mremap munmap",
    "open files": """close dup dup2 dup3 fadvise64 fstat fstatfs getdents getdents64 lseek
        pread64 preadv read readv write writev""",
    "paths": """access chdir execve faccessat faccessat2 fchdir getcwd lstat newfstatat readlink readlinkat
        stat statx""",
    "event loops": """epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd2
        getsockname getsockopt pipe pipe2 poll ppoll pselect6 recvfrom select sendto shutdown""",
    "threads": """arch_prctl exit exit_group futex rseq sched_getaffinity sched_yield set_robust_list
        set_tid_address""",
    "signals": """pause restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
        rt_sigtimedwait sigaltstack""",
    # Not timer_create: such a timer can send SIGCONT, which would thaw a bot between its moves.
    "time": """alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday nanosleep setitimer
        time timerfd_create timerfd_gettime timerfd_settime times""",
    "itself": """getcpu getegid geteuid getgid getgroups getpgrp getpid getppid getrandom getresgid getresuid
        getrlimit getrusage gettid getuid sysinfo umask uname""",
}

# A filter cannot read these calls' arguments. Told that they do not exist, libraries use older ones.
_ABSENT = ("clone3", "openat2", "io_uring_setup")

_CLONE_THREAD, _CLONE_FILES = 0x10000, 0x400
_CLOSE_RANGE_UNSHARE = 2
_CLONE_NAMESPACES = 0x7E020000
_MAP_SHARED, _MAP_ANONYMOUS, _MAP_GROWSDOWN, _MAP_HUGETLB = 0x1, 0x20, 0x100, 0x40000
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE = 1, 1, 0xF
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# Duplicating a descriptor, and its flags. Not locks, leases, or F_SETOWN, which signals another process.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)
_FIONCLEX, _FIOCLEX = 0x5450, 0x5451
_EVERY_BIT = (1 << 64) - 1


class Filter(Protocol):
    def load(self) -> None: ...


def _allowed_if() -> list[tuple[str, dict[int, tuple[int, int]]]]:
    """Calls that are allowed when, for each argument by position, the bits of a mask have a value."""

    def equal(value: int) -> tuple[int, int]:
        return _EVERY_BIT, value

    ioctls = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD, termios.FIONBIO, _FIOCLEX, _FIONCLEX)
    # Before Linux 6.2, Landlock lets a file be emptied by opening it to read with O_TRUNC.
    modes = ((os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR))
    # The limit on memory does not count stacks, or shared memory that has no file.
    uncounted = _MAP_GROWSDOWN | _MAP_HUGETLB
    # The limit on open files is for each table of them, so no thread may have its own.
    thread = _CLONE_THREAD | _CLONE_FILES
    # A bot's own SIGCONT would cancel the signal that freezes it. Every other differs from that in some bit.
    not_sigcont = [(1 << bit, ~signal.SIGCONT & 1 << bit) for bit in range(7)]
    return [
        *(("open", {1: mode}) for mode in modes),
        *(("openat", {2: mode}) for mode in modes),
        ("mmap", {3: (uncounted | _MAP_SHARED, 0)}),
        ("mmap", {3: (uncounted | _MAP_ANONYMOUS, 0)}),
        ("clone", {0: (thread | _CLONE_NAMESPACES, thread)}),
        ("close_range", {2: (_CLOSE_RANGE_UNSHARE, 0)}),
        *(
            (name, {0: equal(os.getpid()), at: bits})
            for name, at in (("kill", 1), ("tkill", 1), ("tgkill", 2))
            for bits in not_sigcont
        ),
        # An event loop wakes itself through a pair. Unlike a datagram pair, a stream can reach nothing else.
        ("socketpair", {0: equal(_AF_UNIX), 1: (_SOCK_TYPE, _SOCK_STREAM)}),
        ("prlimit64", {0: equal(0), 2: equal(0)}),
        *(("prctl", {0: equal(option)}) for option in (_PR_SET_NAME, _PR_GET_NAME)),
        *(("fcntl", {1: equal(command)}) for command in _FCNTL_COMMANDS),
        *(("ioctl", {1: equal(request)}) for request in ioctls),
    ]


def allow_list() -> Filter:
    """The filter for this process, ready to load."""
    try:
        import pyseccomp as seccomp
    except ImportError as error:
        raise NoSandbox("Salvo's installation lacks a package. Run: pip install pyseccomp") from error
    except (OSError, RuntimeError) as error:
        raise NoSandbox(
            f"libseccomp cannot be loaded. Install the system's package of it ({error})"
        ) from error

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    calls.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)

    def add(action: int, name: str, *tests: object) -> None:
        # A call that this architecture or this libseccomp does not know stays refused.
        if (number := seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)) >= 0:
            calls.add_rule(action, number, *tests)

    for name in " ".join(_ALLOWED.values()).split():
        add(seccomp.ALLOW, name)
    for name in _ABSENT:
        add(seccomp.ERRNO(errno.ENOSYS), name)
    for name, arguments in _allowed_if():
        add(
            seccomp.ALLOW,
            name,
            *(seccomp.Arg(at, seccomp.MASKED_EQ, *bits) for at, bits in arguments.items()),
        )
    ready: Filter = calls
    return ready
