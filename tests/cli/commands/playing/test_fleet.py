import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salvo.cli.failure import Failure
from salvo.cli.inputs.files import MAX_BYTES, decode, read_text
from support.command import objects, salvo

CIRCULATING = """\
   A B C D E F G H I J
 1 ■ ■ ■ ■ . . . . . .
 2 . . . . . . . . . .
 3 ■ ■ ■ . . . . . . .
 4 ■ . . . . . . . . .
 5 ■ . . . . . . . . .
 6 ■ . . . . . . . . .
 7 . . . . . . . . . .
 8 ■ ■ . . . . . . . .
 9 . . ■ ■ . . . . . .
10 . . . . ■ ■ . . . .
"""


def test_an_illegal_picture_exits_with_1_and_names_both_faults():
    shown = salvo("fleet", "check", "-", "--rules", "salvo", input=CIRCULATING, status=1).stdout
    assert CIRCULATING in shown
    assert "A3/A4, B8/C9 and D9/E10" in shown
    assert "4 submarines" in shown
    [verdict] = objects(salvo("fleet", "check", "-", "--rules=salvo", "--json", input=CIRCULATING, status=1))
    assert (verdict["legal"], len(verdict["fleet"])) == (False, 6)
    assert [fault["kind"] for fault in verdict["faults"]] == ["touching", "missing"]


def test_a_drawn_fleet_reads_back_as_itself():
    drawn = salvo("fleet", "random", "--rules", "russian").stdout
    [verdict] = objects(salvo("fleet", "check", "-", "--rules", "russian", "--json", input=drawn))
    assert (verdict["legal"], verdict["faults"]) == (True, [])
    assert [f"{ship['ship']} {ship['at']}" for ship in verdict["fleet"]] == drawn.splitlines()


def test_random_draws_as_many_as_asked():
    assert len({str(each["fleet"]) for each in objects(salvo("fleet", "random", "--count=5", "--json"))}) == 5


def test_text_that_is_no_fleet_exits_with_2():
    assert "Line 2" in salvo("fleet", "check", "-", input="A1-A5\nhello\n", status=2).stderr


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
