"""The limit on open files, of which each client's connection takes one.

Clients never get the last of them: the probes and the store's connections must open on a full replica.
"""

import resource

_MOST_FILES = 1 << 20
_RESERVED_FILES = 256


def raise_file_limit() -> None:
    """Raise the soft limit as far as the system allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _finite(hard)
    while wanted > _finite(soft):
        try:
            return resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except (ValueError, OSError):  # macOS has a ceiling below the hard limit that it reports.
            wanted //= 2


def most_connections() -> int:
    files = _finite(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    return max(files - _RESERVED_FILES, files // 2)


def most_web_connections() -> int:
    """The HTTP port's part of `most_connections`, if it is open."""
    return most_connections() // 2


def _finite(limit: int) -> int:
    return _MOST_FILES if limit == resource.RLIM_INFINITY else min(limit, _MOST_FILES)
