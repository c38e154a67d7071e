"""How large a bundle may be, and the error for one that is refused."""

from dataclasses import dataclass

MIB = 1 << 20
MAX_FILES = 5_000
# These count what is left out too, such as a zipped .git folder.
MAX_ENTRIES = 50_000
MAX_PATH_BYTES = 255
MAX_DEPTH = 20
MAX_RUN_CHARACTERS = 500


class BundleError(ValueError):
    """Its text is a whole message for the author, in which any file's name is escaped."""


@dataclass(frozen=True)
class BundleLimits:
    bundle_bytes: int = 20 * MIB
    unpacked_bytes: int = 100 * MIB


# For those who do not know the server's settings: the author's machine, and a host.
WIDEST = BundleLimits(bundle_bytes=256 * MIB, unpacked_bytes=1024 * MIB)


def size_text(size: int) -> str:
    return f"{size / MIB:,.1f} MiB".replace(".0 ", " ") if size >= MIB else f"{size:,} bytes"
