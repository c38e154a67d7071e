"""Telling which person of the roster each row of a class list is.

A student number or an e-mail address tells people apart, and a name alone never does. A refusal names rows by
their lines and people by their accounts, so that it holds nothing personal.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.classes.people import StoredPerson

_LONGEST = {"name": 200, "email": 254, "id": 64}
_WORDS = {"name": "name", "email": "e-mail address", "id": "student number"}
_MOST_NAMED = 5


class ListedPerson(NamedTuple):
    name: str
    email: str
    id: str
    line: int


def matched(rows: Sequence[ListedPerson], roster: Sequence[StoredPerson]) -> list[StoredPerson | None]:
    """For each row, its person brought up to date, or None for a newcomer."""
    _refuse(list(_faults(rows)))
    by_id = {person.id: person for person in roster if person.id}
    by_email = {person.email.casefold(): person for person in roster if person.email}
    found = [by_id.get(row.id) or by_email.get(row.email.casefold()) for row in rows]
    unlisted: dict[str, list[StoredPerson]] = {}
    for each in set(roster).difference(found):
        unlisted.setdefault(each.name.casefold(), []).append(each)

    doubts: list[str] = []
    lines: dict[str, int] = {}
    for row, person in zip(rows, found, strict=True):
        if person is None:
            doubt = _doubt_of_newcomer(row, unlisted.get(row.name.casefold(), []))
        elif (first := lines.setdefault(person.account, row.line)) != row.line:
            doubt = f"is {person.account}, and so is line {first}"
        else:
            doubt = _doubt_of_update(row, person, by_email.get(row.email.casefold(), person))
        if doubt:
            doubts.append(f"Line {row.line} {doubt}.")
    _refuse(doubts)
    return [person and _updated(person, row) for row, person in zip(rows, found, strict=True)]


def _faults(rows: Sequence[ListedPerson]) -> Iterator[str]:
    seen: dict[tuple[str, str], ListedPerson] = {}
    for row in rows:
        for field, longest in _LONGEST.items():
            if len(getattr(row, field)) > longest:
                yield f"Line {row.line}'s {_WORDS[field]} is over {longest} characters."
        if not (row.email or row.id):
            yield f"Line {row.line} has neither an e-mail address nor a student number."
        for field, value in (("id", row.id), ("email", row.email.casefold())):
            if value and (first := seen.setdefault((field, value), row)) is not row:
                yield f"Line {row.line} has the {_WORDS[field]} of line {first.line}."


def _doubt_of_update(row: ListedPerson, person: StoredPerson, addressee: StoredPerson) -> str:
    if addressee != person:
        return f"has the student number of {person.account} and the e-mail address of {addressee.account}"
    renamed = row.name and person.name and row.name.casefold() != person.name.casefold()
    if renamed and row.id and person.id and not _same_number(row.id, person.id):
        return f"has the e-mail address of {person.account}, but another name and student number"
    if renamed and row.email and person.email and row.email.casefold() != person.email.casefold():
        return f"has the student number of {person.account}, but another name and e-mail address"
    return ""


def _doubt_of_newcomer(row: ListedPerson, namesakes: list[StoredPerson]) -> str:
    for person in namesakes:
        if row.id and person.id and _same_number(row.id, person.id):
            return f"has the name and student number of {person.account}, but for leading zeros"
        if row.name and not (row.id and person.id) and not (row.email and person.email):
            lacking = _WORDS["id" if person.id else "email"]
            return (
                f"has the name of {person.account}, and only its {lacking} can tell if it is the same person"
            )
    return ""


def _same_number(one: str, other: str) -> bool:
    return one.lstrip("0") == other.lstrip("0")


def _updated(person: StoredPerson, row: ListedPerson) -> StoredPerson:
    # A spreadsheet program drops the leading zeros of a list that it saves.
    lost_zeros = _same_number(row.id, person.id) and len(row.id) < len(person.id)
    number = person.id if lost_zeros or not row.id else row.id
    return person._replace(name=row.name or person.name, email=row.email or person.email, id=number)


def _refuse(doubts: list[str]) -> None:
    if doubts:
        more = [f"There are {len(doubts) - _MOST_NAMED} more."] if len(doubts) > _MOST_NAMED else []
        raise Refusal(Code.BAD_REQUEST, " ".join([*doubts[:_MOST_NAMED], *more, "Nothing was imported."]))
