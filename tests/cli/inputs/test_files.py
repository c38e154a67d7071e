import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salvo.cli.failure import Failure
from salvo.cli.inputs.files import MAX_BYTES, decode, read_text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp866"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_read_alike_however_they_were_saved(encoding, line_end):
    assert decode(f"Д1-Д4{line_end}Ж10{line_end}".encode(encoding)) == "Д1-Д4\nЖ10\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"A" * (MAX_BYTES + 1), "limit"), (b"PK\x03\x04\x14", "not a text"), (rb"{\rtf1 A1-A5}", "plain text")],
    ids=["big", "zip", "rtf"],
)
def test_other_files_are_refused(tmp_path, data, cause):
    (tmp_path / "fleet").write_bytes(data)
    with pytest.raises(Failure, match=cause):
        read_text(str(tmp_path / "fleet"))


def test_one_stray_zero_byte_does_not_make_a_file_utf_16():
    with pytest.raises(ValueError, match="not plain text"):
        decode(b"carrier\0 A1-A5\nbattleship C1-F1\n")


def test_a_file_of_nothing_but_line_ends_is_decoded_in_one_pass():
    assert decode(b"\r" * MAX_BYTES) == "\n" * MAX_BYTES


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.binary(max_size=40))
def test_any_bytes_give_clean_text_or_a_refusal(data):
    try:
        text = decode(data)
    except ValueError:
        return
    assert not {"\r", "\0", "\x1b"} & set(text)
