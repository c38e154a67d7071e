import numpy as np
import pytest

from salvo._analysis.bits import members, packed, sizes, weight_by_member


@pytest.mark.parametrize("width", [1, 64, 65, 1300])
def test_sets_of_bits_agree_with_plain_flags(width):
    rng = np.random.default_rng(width)
    flags = rng.random((200, width)) < rng.random((200, 1))
    flags[np.arange(200), rng.integers(width, size=200)] = True
    sets, weights = packed(flags), rng.random(200)
    ranks = rng.integers(sizes(sets), dtype=np.uint16)
    assert sizes(sets).tolist() == flags.sum(axis=1).tolist()
    assert members(sets, ranks).tolist() == [
        row.nonzero()[0][rank] for row, rank in zip(flags, ranks, strict=True)
    ]
    np.testing.assert_allclose(weight_by_member(sets, weights)[:width], weights @ flags)
