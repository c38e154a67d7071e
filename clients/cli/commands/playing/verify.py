"""`salvo verify`: every record of a file gets a verdict, and a pass says what it could not cover."""

import json
from typing import Annotated, Any

import typer

from salvo.cli.failure import ExitStatus
from salvo.cli.options import JsonOption
from salvo.cli.text import one_line, plain


def verify(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Match records; - reads standard input.")],
    as_json: JsonOption = False,
) -> None:
    """Check match records against the rules and their commitments. Exits with 1 if one was altered.

    Example: salvo verify games.jsonl
    """
    from salvo.cli.inputs.record_file import objects_in

    games = failed = 0
    for games, data in enumerate(objects_in(file), 1):
        verdict = _verdict(data, file, games)
        failed += not verdict["verified"]
        print(json.dumps(verdict) if as_json else plain(_in_words(verdict)))
    if games > 1 and not as_json:
        print(f"{games - failed} of {games} games verified.")
    if failed:
        raise typer.Exit(ExitStatus.NO)


def _verdict(data: Any, file: str, game: int) -> dict[str, Any]:
    from salvo.cli.inputs.record_file import record_in
    from salvo.server.engine.records.verify import Discrepancy, verify

    place, problem, unchecked = None, None, []
    try:
        unchecked = verify(record_in(data, file, game))
    except Discrepancy as found:
        place, problem = found.place, found.message
    verdict = {"verified": place is None, "place": place, "problem": problem, "unchecked": unchecked}
    return {"game": game, "id": data["id"], **verdict}


def _in_words(verdict: dict[str, Any]) -> str:
    title = f"Game {verdict['game']} (match {one_line(verdict['id'][:64])})"
    if verdict["verified"]:
        return "\n  Not checked: ".join([f"{title}: verified.", *map(one_line, verdict["unchecked"])])
    return one_line(f"{title} FAILS at {verdict['place']}: {verdict['problem']}")
