"""A data folder's note of the program that last opened it.

Valkey and Redis cannot read all of each other's files. The note only guides the choice: where it is
missing or damaged, or its program is gone, every program is tried.
"""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from salvo.server.store.local.binary import Program, StoreMissing, find_store_binary, installed_programs

_FORMAT = 1
_FILE = "program.json"


class _Versioned(BaseModel):
    format: int


class _Note(_Versioned):
    program: Program


def noted_program(folder: Path) -> Program | None:
    try:
        text = (folder / _FILE).read_bytes()
        if _Versioned.model_validate_json(text).format > _FORMAT:
            raise StoreMissing(f"{folder / _FILE} was written by a newer Salvo. Upgrade this one.")
        return _Note.model_validate_json(text).program
    except (FileNotFoundError, ValidationError):
        return None


def note_program(folder: Path, program: Program) -> None:
    draft = folder / f"{_FILE}.new"
    draft.write_text(_Note(format=_FORMAT, program=program).model_dump_json())
    draft.replace(folder / _FILE)


def programs_to_try(noted: Program | None) -> list[Program]:
    """The noted program alone if it is there: another would rewrite the folder in its own format."""
    found = installed_programs(noted.path if noted else None)
    if not found:
        find_store_binary()
        found = installed_programs()
    return [program for program in found if noted and program.succeeds(noted)][:1] or found
