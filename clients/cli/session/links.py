"""Links to matches on the server's site. They go to standard error, so no command's output changes."""

from typing import NamedTuple, Self

from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import one_line, tell
from salvo.sdk import Client, Code, Refusal


class MatchLinks(NamedTuple):
    site: str = ""

    @classmethod
    async def of(cls, client: Client) -> Self:
        """A server with no site, or one too old to be asked, has links that print nothing."""
        try:
            return cls((await rpcs(client).get_server()).web_url.rstrip("/"))
        except Refusal as refusal:
            if refusal.code is Code.UNAVAILABLE:
                raise
            return cls()

    def tell(self, match_id: str, *, ended: bool) -> None:
        if self.site:
            tell(one_line(f"{'Replay' if ended else 'Watch'}: {self.site}/matches/{match_id}"))
