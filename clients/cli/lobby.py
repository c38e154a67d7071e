"""Finding a person's match. One that waits for them comes before a new one, if it is what they asked for."""

from contextlib import aclosing

from salvo.sdk import Client, Fleet, MatchSummary, Phase


async def waiting_match(
    client: Client, rules: str | None, against: str | None, fleet: Fleet | None
) -> MatchSummary | None:
    """The player's newest unfinished game, or else open challenge, that fits whatever was named."""
    challenge = None
    async with aclosing(client.list_matches(client.player)) as matches:
        async for match in matches:
            if match.seat is None or match.ended or rules not in (None, match.terms.rules.name):
                continue
            opponent = match.players[1 - match.seat]
            if not opponent or (against and against.lower() != opponent.lower()):
                continue  # An invitation's code is shown only once, so there is nothing to go back to.
            if match.phase is Phase.CHALLENGE:
                challenge = challenge or match
            elif match.phase is not Phase.WITHDRAWN:
                placed = (await client.get_match(match.id))[-1].state.sides[match.seat].placed
                if not fleet or not placed or set(placed.fleet) == set(fleet):
                    return match
    return challenge
