"""The tests' temporary files are in memory where there is room, unless TMPDIR names a place.

A store syncs every write before it answers. On a disk, every shot of every test would wait for that.
"""

import os
import shutil
import tempfile

_MEMORY = "/dev/shm"
_ROOM_BYTES = 2 << 30


def keep_temporary_files_in_memory():
    if "TMPDIR" in os.environ or not os.access(_MEMORY, os.W_OK):
        return
    # A container's is small and runs no programs, and some tests write the programs that they run.
    if shutil.disk_usage(_MEMORY).free >= _ROOM_BYTES and not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"] = tempfile.tempdir = _MEMORY
