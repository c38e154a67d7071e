import json
from pathlib import Path

import pytest

from salvo.cli import record_file

LAYOUTS = {
    "lines": lambda records: "\n\n".join(map(json.dumps, records)),
    "pretty": lambda records: "".join(json.dumps(record, indent=8) for record in records),
    "list": lambda records: json.dumps(records, indent=1) + "\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_every_layout_and_encoding_gives_the_same_records(salvo, record_of, layout, encoding):
    records = [record_of(ending="resigned") | {"note": "ё" * 6_000}, record_of("russian", "voided")]
    Path("games").write_text(LAYOUTS[layout](records), encoding=encoding, newline="\r\n")
    assert list(map(json.loads, salvo("replay", "games", "--json").stdout.splitlines())) == records


FAULTY = {
    "holds no match record": lambda line: " [ ] ",
    "line 2: this is not JSON, or it is cut short": lambda line: f"{line}\n{line[:-40]}",
    "the list of records is cut short": lambda line: f"[{line},",
    "or has text after it": lambda line: f"[{line}] {line}",
    "nested deeper": lambda line: "[" * 100_000,
    "the limit of 32": lambda line: '{"note": ' + "[" * 40 + "]" * 40 + "}",
    "longer than the limit of 1,048,576": lambda line: json.dumps({"note": "x" * (1 << 20)}),
    "the same key twice": lambda line: line[:-1] + ', "winner": 0}',
    "NaN is not JSON": lambda line: '{"format": NaN}',
    "digits": lambda line: '{"format": ' + "1" * 5000 + "}",
    "game 1: a record must be an object": lambda line: "7",
    "has format 2, and this version of Salvo reads format 1": lambda line: '{"format": 2}',
    'game 1: shot 1: "seat" is missing': lambda line: line.replace('"seat"', '"side"', 1),
    "not a text file": lambda line: "\x01\x02",
}


@pytest.mark.parametrize("command", ["verify", "replay"])
@pytest.mark.parametrize("message", FAULTY)
def test_an_unreadable_file_is_refused_with_its_cause(salvo, record_of, command, message):
    Path("games.json").write_text(FAULTY[message](json.dumps(record_of(ending="resigned"))))
    assert message in salvo(command, "games.json", status=2).stderr


def test_a_file_past_the_limit_is_refused(salvo, monkeypatch):
    monkeypatch.setattr(record_file, "MAX_FILE_BYTES", 2 << 20)
    assert "limit of 2 MiB" in salvo("verify", "-", input=" " * (3 << 20), status=2).stderr
