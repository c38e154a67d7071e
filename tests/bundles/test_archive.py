import os
import random
import re
import stat
import struct
import tracemalloc
from contextlib import suppress
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salvo._bundles import BundleError, BundleLimits, clean, pack, unpack, version_of
from support.bundles import PYTHON_BOT, files_in, written, zipped

LIMITS = BundleLimits()
FILES = {"bot.py": PYTHON_BOT, "data/café.npy": b"\x93NUMPY", "data/empty": b""}
CLUTTER = {
    ".git/HEAD": b"ref",
    ".env": b"TOKEN=1",
    ".venv/lib/a.py": b"",
    "env/pyvenv.cfg": b"",
    "env/lib/b.py": b"",
    "__pycache__/bot.cpython-312.pyc": b"",
    "data/.DS_Store": b"",
    "data/Thumbs.db": b"",
}


def under(top, files):
    return {top + name: data for name, data in files.items()}


def unflagged(name):
    """A zip of FILES with these bytes for café, and no flag to say how they are encoded."""
    filler = "X" * len(name)
    files = {each.replace("café", filler): data for each, data in FILES.items()}
    return zipped(under("My Bot/", files) | {"__MACOSX/My Bot/._bot.py": b""}).replace(filler.encode(), name)


def patched(data, offset, value):
    """A zip of one entry, with a field of its directory changed."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + value + data[at + len(value) :]


def link(name):
    info = ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


ZIPS = {
    "reversed and stored": zipped(dict(reversed(FILES.items())), ZIP_STORED),
    "cluttered": zipped(under("bot/", FILES | CLUTTER) | {link("bot/env/bin/python"): b"python3"}),
    "two top folders": zipped({"a/": b"", "a/b/": b""} | under("a/b/", FILES)),
    "dotted": zipped(under("./", FILES)),
    "backslashes": zipped({"bot\\": b""} | {"bot\\" + k.replace("/", "\\"): v for k, v in FILES.items()}),
    "finder": unflagged("cafe\u0301".encode()),
    "explorer": unflagged("café".encode("cp437")),
}


@pytest.mark.parametrize("kind", ZIPS)
def test_any_tools_zip_gives_the_bundle_of_the_clean_folder(kind, tmp_path):
    bundle = pack(written(tmp_path / "bot", FILES))
    (tmp_path / "Bot.ZIP").write_bytes(ZIPS[kind])
    assert clean(ZIPS[kind], "", LIMITS) == clean(ZIPS[kind], "bot.zip", LIMITS) == bundle
    assert pack(tmp_path / "Bot.ZIP") == bundle


def test_a_working_folder_unpacks_as_only_the_bots_files(tmp_path):
    folder = written(tmp_path / "bot", FILES | CLUTTER)
    (folder / "env/python").symlink_to("nowhere")
    unpack(pack(folder), tmp_path / "out")
    assert files_in(tmp_path / "out") == FILES


def test_one_file_is_the_bundle_of_a_folder_with_only_that_file(tmp_path):
    folder = written(tmp_path, {"bot.py": PYTHON_BOT})
    assert pack(folder / "bot.py") == pack(folder) == clean(PYTHON_BOT, "bot.py", LIMITS)


def test_only_programs_are_unpacked_as_executable(tmp_path):
    unpack(zipped({"elf": b"\x7fELF", "script": b"#!/bin/sh", "bot.py": PYTHON_BOT}), tmp_path)
    assert {path.name for path in tmp_path.iterdir() if os.access(path, os.X_OK)} == {"elf", "script"}


def test_a_version_follows_files_run_and_parameters_but_not_packing():
    def version(files=FILES, run="bot.py", params=("a=1", "b=2")):
        return version_of(zipped(files), run, params)

    assert version() == version(params=["b=2", "a=1"]) == version(under("top/", FILES))
    others = [
        version(FILES | {"data/empty": b"0"}),
        version({name.replace("empty", "void"): data for name, data in FILES.items()}),
        version(run="bot.py:Pilot"),
        version(params=["a=1", "b=3"]),
    ]
    assert len({version(), *others}) == 5


@pytest.mark.parametrize(
    "name",
    ["../out.py", "a/../../out.py", "..\\out.py", "C:\\out.py", "a\x1b.py", "a" * 256, "a/" * 20 + "b"],
)
def test_a_bad_path_is_refused_by_name_before_anything_is_written(name, tmp_path):
    with pytest.raises(BundleError, match=re.escape(repr(name[:200]))):
        unpack(zipped({"a.py": b"", name: b""}), tmp_path / "bundle")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(data, cause, id=cause)
        for data, cause in [
            (zipped({"/bots/bot.py": b""}), "'/bots/bot.py' leads outside"),
            (zipped({link("weights"): b"elsewhere"}), "'weights' is a link"),
            (zipped({"a/b": b"", "a\\b": b""}), "same name"),
            (zipped({"a/b": b"", "a": b""}), "'a' has the same name"),
            (zipped({".git/HEAD": b""}), "no files"),
            (zipped({"pyvenv.cfg": b"", "bot.py": b""}), "virtual environment"),
            (zipped({str(number): b"" for number in range(5001)}), "5,001 files"),
            (zipped(FILES)[:-30], "cut short"),
            (zipped({"bot.py": b"x"}, ZIP_BZIP2), "'bot.py' is compressed in an unusual way"),
            (patched(zipped({"bot.py": b"x"}), 8, b"\x01"), "'bot.py' needs a password"),
            (zipped({"bot.py": b"right"}, ZIP_STORED).replace(b"right", b"wrong"), "'bot.py' is damaged"),
        ]
    ],
)
def test_a_bad_zip_is_refused_with_its_cause(data, cause):
    with pytest.raises(BundleError, match=cause):
        clean(data, "", LIMITS)


def test_links_pipes_and_other_archives_on_disk_are_refused(tmp_path):
    written(tmp_path, {"a/bot.py": b"", "b/bot.py": b"", "bot.tar.gz": b""})
    (tmp_path / "a/data").symlink_to(tmp_path / "b")
    os.mkfifo(tmp_path / "b/pipe")
    causes = {
        "a": "'data' is a link",
        "b": "'pipe' is a",
        "bot.tar.gz": "not a zip",
        "c": "no file or folder",
    }
    for name, cause in causes.items():
        with pytest.raises(BundleError, match=cause):
            pack(tmp_path / name)


def test_sizes_are_limited_zipped_and_unpacked():
    limits = BundleLimits(bundle_bytes=1000, unpacked_bytes=5000)
    assert clean(zipped({"zeros": bytes(5000)}), "", limits)
    with pytest.raises(BundleError, match=r"5,001 bytes unpacked.* 5,000 bytes.*'zeros'"):
        clean(zipped({"zeros": bytes(5000), "one": b"1"}), "", limits)
    with pytest.raises(BundleError, match="upload is 1,001 bytes"):
        clean(bytes(1001), "bot.py", limits)
    with pytest.raises(BundleError, match=r"zipped.*'noise'"):
        clean(random.Random(0).randbytes(1000), "noise", limits)


def test_an_entry_that_understates_its_size_is_never_unpacked_whole():
    data = patched(zipped({"zeros": bytes(20 << 20)}), 24, struct.pack("<I", 10))
    tracemalloc.start()
    try:
        with pytest.raises(BundleError, match="'zeros' is damaged"):
            clean(data, "", LIMITS)
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_a_damaged_zip_is_refused_or_read_but_raises_nothing_else():
    rng, whole, refused = random.Random(0), zipped(FILES), 0
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            clean(bytes(data), "", LIMITS)
        except BundleError:
            refused += 1
    assert refused > 500


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "C:", "/", "\\", ".", "e\u0301", "pyvenv.cfg"]), min_size=1))
)
def test_cleaning_a_bundle_again_changes_nothing(names):
    bundle = None
    with suppress(BundleError):
        bundle = clean(zipped({"a/" + "".join(name): b"x" for name in names}), "", LIMITS)
    assert bundle is None or clean(bundle, "", LIMITS) == bundle
