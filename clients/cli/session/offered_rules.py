"""Finding a rule set that only a server knows."""

from salvo.cli.failure import Failure
from salvo.sdk import Client
from salvo.server.engine.rules import Rules


async def offered_rules(client: Client, name: str) -> Rules:
    offered = {each.name: each for each in await client.list_rules()}
    if name not in offered:
        choice = ", ".join(offered)
        raise Failure(f"There is no rule set {name[:40]!r}. Choose {choice}, or give a TOML file.")
    return offered[name]
