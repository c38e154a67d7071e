"""Asking a server for rules by name. A file stands for its name only if the server's set is the same."""

from typing import TYPE_CHECKING

from salvo.cli.failure import Failure
from salvo.cli.options import names_a_file, rules_name, rules_of

if TYPE_CHECKING:
    from salvo.sdk import Client, Rules


async def offered_rules(client: "Client", name: str) -> "Rules":
    offered = {each.name: each for each in await client.list_rules()}
    if name not in offered:
        choice = ", ".join(offered)
        raise Failure(f"There is no rule set {name[:40]!r}. Choose {choice}, or give a TOML file.")
    return offered[name]


async def offered_name(client: "Client", rules: str) -> str:
    """The name under which the server has what `--rules` gives."""
    if not names_a_file(rules):
        return rules_name(rules)
    written = rules_of(rules)
    await check_offered(client, written)
    return written.name


async def check_offered(client: "Client", rules: "Rules") -> None:
    """Refuse rules that the server does not have, just as they are, under their name."""
    from dataclasses import fields

    name = rules.name
    offered = next((each for each in await client.list_rules() if each.name == name), None)
    if offered is None:
        raise Failure(
            f"This server has no rule set {name!r}. An admin can add it with salvo admin rules add FILE."
        )
    if offered != rules:
        keys = [key.name for key in fields(rules) if key.compare]
        differing = ", ".join(key for key in keys if getattr(rules, key) != getattr(offered, key))
        raise Failure(
            f"The file differs from this server's {name} rules in: {differing}. "
            f"salvo rules list shows the server's, and --rules {name} chooses them."
        )
