"""Records of the archive's first format open for good. Never edit archive1/."""

import hashlib
import json
from pathlib import Path

import pytest

from salvo.server.matches.loading import load, unpacked

SAMPLES = json.loads((Path(__file__).parent / "archive1/records.json").read_text())


@pytest.mark.parametrize("name", SAMPLES)
def test_a_record_gives_the_log_that_it_was_made_from(name):
    log, fault = unpacked("m1", bytes.fromhex(SAMPLES[name]["record"]))
    assert fault == load("m1", None, 0, log).fault == ""
    assert hashlib.sha256(b"".join(log)).hexdigest() == SAMPLES[name]["log_sha256"]
