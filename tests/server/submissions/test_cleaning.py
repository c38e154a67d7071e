import random
from contextlib import closing

import pytest

from salvo._bundles import BundleLimits
from salvo.server.engine.refusal import Refusal
from salvo.server.submissions import cleaning


async def test_an_upload_that_takes_too_long_is_refused_and_the_next_is_read(monkeypatch):
    with closing(cleaning.Cleaning(BundleLimits())) as reader:
        with monkeypatch.context() as patch, pytest.raises(Refusal, match="could not be read within"):
            patch.setattr(cleaning, "_LONGEST_SECONDS", 0.001)
            await reader.clean(random.Random(0).randbytes(8 << 20), "bot.js", "exec:node bot.js", ())
        assert (await reader.clean(b"1", "bot.js", "exec:node bot.js", ())).run == "exec:node bot.js"
