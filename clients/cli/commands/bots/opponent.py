"""The process in which the bot of `salvo play --against-bot` plays. `playing/own_bot.py` starts it.

It takes only the person's challenges. Its standard output carries its news to the game, one JSON
object to a line, and whatever the bot prints goes to standard error. SIGTERM leaves its matches open.
"""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any, TextIO

from salvo.cli.commands.bots.faults import report
from salvo.cli.failure import Failure
from salvo.cli.session.sign_in import act_as
from salvo.sdk import BotError, Client, Refusal, Runner
from salvo.sdk._connection.client import connection_of
from salvo.sdk._loading.loader import UnloadableBot, load_bot


async def _play(orders: dict[str, Any], news: TextIO) -> None:
    def failed(error: BotError) -> None:
        print(json.dumps({"fault": str(error).strip().splitlines()[-1][:200]}), file=news)
        report(error, orders["bot"], orders["params"])

    kind = load_bot(orders["bot"], online=True, params=orders["params"])
    ca_file = orders["ca_file"] and Path(orders["ca_file"])
    async with Client(orders["server"], orders["token"], tls=orders["tls"], ca_file=ca_file) as client:
        # Under the name that `bot run` gives it, it would be handed that player's rated matches too.
        await act_as(client, None, "bot", default=f"my-{kind.__name__}")
        connection_of(client).replicas.patience = float("inf")
        async with Runner(
            client, kind, accept=lambda view: view.opponent == orders["person"], on_error=failed
        ) as runner:
            playing = asyncio.current_task()
            assert playing
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, playing.cancel)
            print(json.dumps({"player": client.player}), file=news)
            async for _ in runner.records():
                pass


def main() -> None:
    orders = json.loads(os.environ.pop("SALVO_OPPONENT"))
    with open(os.dup(1), "w", buffering=1, encoding="utf-8") as news:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        try:
            asyncio.run(_play(orders, news))
        except (UnloadableBot, Failure, Refusal) as error:
            print(json.dumps({"failure": str(error)}), file=news)
        except asyncio.CancelledError:
            pass


if __name__ == "__main__":
    main()
