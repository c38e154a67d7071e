import pytest

from salvo.cli.options import parse_duration


@pytest.mark.parametrize(("text", "seconds"), [("5", 5), ("500ms", 0.5), ("2m", 120), (" 1.5 S", 1.5)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-1", "nan", "inf", "1e9", "5 parsecs", "9" * 400])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="not a time"):
        parse_duration(text)
