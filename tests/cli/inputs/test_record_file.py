import json
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from salvo.cli.failure import Failure
from salvo.cli.inputs import record_file
from salvo.server.engine.records.verify import Discrepancy, verify
from support.game_logs import record_of
from support.writing import damaged

LAYOUTS = {
    "lines": lambda records: "\n\n".join(map(json.dumps, records)),
    "pretty": lambda records: "".join(json.dumps(record, indent=8) for record in records),
    "list": lambda records: json.dumps(records, indent=1) + "\n",
    "joined": lambda records: "\n\ufeff".join(json.dumps([record]) for record in records),
    "pasted": lambda records: "".join(f"// a game\n```json\n{json.dumps(each)}\n```\n" for each in records),
    "commas": lambda records: "".join(f"{json.dumps(record)},\n" for record in records),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_every_layout_and_encoding_gives_the_same_records(salvo, layout, encoding):
    records = [record_of(ending="resigned") | {"note": "ё" * 6_000}, record_of("russian", "voided")]
    Path("games").write_text(LAYOUTS[layout](records), encoding=encoding, newline="\r\n")
    assert list(map(json.loads, salvo("replay", "games", "--json").stdout.splitlines())) == records


FAULTY = {
    "holds no match record": lambda line: " [ ] ",
    "line 2: this is not JSON, or it is cut short": lambda line: f"{line}\n{line[:-40]}",
    "the list of records is cut short": lambda line: f"[{line},",
    "line 3: this is not JSON": lambda line: f"[{line}]\n\nthe end",
    "nested deeper": lambda line: "[" * 100_000,
    "the limit of 32": lambda line: '{"note": ' + "[" * 40 + "]" * 40 + "}",
    "longer than the limit of 1,048,576": lambda line: json.dumps({"note": "x" * (1 << 20)}),
    "the same key twice": lambda line: line[:-1] + ', "winner": 0}',
    "NaN is not JSON": lambda line: '{"format": NaN}',
    "digits": lambda line: '{"format": ' + "1" * 5000 + "}",
    "game 1: a record must be an object": lambda line: "7",
    "has format 3, and this version of Salvo reads format 2": lambda line: '{"format": 3}',
    'game 1: shot 1: "seat" is missing': lambda line: line.replace('"seat"', '"side"', 1),
    "not a text file": lambda line: "\x01\x02",
}


@pytest.mark.parametrize("command", ["verify", "replay"])
@pytest.mark.parametrize("message", FAULTY)
def test_an_unreadable_file_is_refused_with_its_cause(salvo, command, message):
    Path("games.json").write_text(FAULTY[message](json.dumps(record_of(ending="resigned"))))
    assert message in salvo(command, "games.json", status=2).stderr


def test_a_file_past_the_limit_is_refused(salvo, monkeypatch):
    monkeypatch.setattr(record_file, "MAX_FILE_BYTES", 2 << 20)
    assert "limit of 2 MiB" in salvo("verify", "-", input=" " * (3 << 20), status=2).stderr


def test_a_file_past_the_limit_is_not_even_read(salvo):
    with open("games.json", "wb") as file:
        file.truncate(1 << 34)
    assert "limit of 512 MiB" in salvo("verify", "games.json", status=2).stderr


@pytest.mark.parametrize("encoding", ["cp1251", "cp866"])
def test_a_record_may_have_russian_squares_in_a_russian_code_page(salvo, encoding):
    record = record_of("russian", "resigned")
    russian = str.maketrans("ABCDEFGHIJ", "абвгдежзик")
    for entry in [*record["shots"], *record["fleets"][0], *record["fleets"][1]]:
        entry["at"] = entry["at"].translate(russian).replace("-", " - ")
    Path("games.json").write_text(json.dumps(record, ensure_ascii=False), encoding=encoding)
    assert "verified" in salvo("verify", "games.json").stdout


def test_a_damaged_file_is_verified_or_refused_and_nothing_else(tmp_path):
    rng, path, passed = Random(5), tmp_path / "games", 0
    files = [layout([record_of(ending="resigned")] * 2) for layout in LAYOUTS.values()]
    for _ in range(300):
        path.write_bytes(damaged(rng.choice(files).encode(rng.choice(["utf-8", "utf-16"])), rng))
        with suppress(Failure, Discrepancy):
            for data in record_file.objects_in(str(path)):
                verify(record_file.record_in(data, "games", 1))
            passed += 1
    assert 0 < passed < 150
