"""How to play a rule set, and how to play it well. The words follow from the rules, not from their name."""

from rich.text import Text

from salvo.cli.drawing.narration import rules_in_brief
from salvo.sdk import Rules


def guide(rules: Rules) -> Text:
    play = ["Hide your fleet, then take turns to fire. Sink every enemy ship to win.", rules_in_brief(rules)]
    if rules.hit_names_ship:
        play[-1] += " A hit names the ship."
    if rules.mark_water:
        play[-1] += " Water round a wreck is marked for you."
    tips = [
        "Search on a chequerboard.",
        "After a hit, try its neighbours, then follow the line.",
        "Place your ships without habits." if rules.ships_may_touch else "Skip squares diagonal to a hit.",
    ]
    if rules.shots != 1:
        tips.append("Spread a volley out until something is hit.")
    return Text("\n").join(
        [
            heading("How to play"),
            *map(Text, play),
            Text(),
            heading("Tips"),
            *(Text(f"- {tip}") for tip in tips),
        ]
    )


def heading(words: str) -> Text:
    return Text.assemble((words, "bold #7cc4ff"))
