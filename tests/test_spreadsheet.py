import csv

import pytest

from salvo._spreadsheet import csv_lines


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", " @SUM(A1)", "+x", "-x", "007", "1.10", "1e5", "TRUE")),
        *((text, text) for text in ("ada", "2fast", 'a,"b"', "")),
        ("\t=1\r\n\x1b[2J", r"\t=1\r\n\x1b[2J"),
    ],
)
def test_text_stays_text_in_a_spreadsheet(text, cell):
    lines = csv_lines(["version", "low"], [{"version": text, "low": -12.5}])
    assert list(csv.reader(lines)) == [["version", "low"], [cell, "-12.5"]]
