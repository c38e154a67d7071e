"""One line of the log of acts. Scripts of any subject may add one, in the same step as the act itself."""

import json
from typing import NamedTuple

from salvo.server.store import keys

ACTS = keys.directory("acts")  # list of JSON, oldest first


class Act(NamedTuple):
    time_ms: int
    by: str
    act: str
    subject: str
    reason: str

    def encoded(self) -> str:
        return json.dumps(self._asdict())
