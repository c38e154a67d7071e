"""Where the enemy's ships can be, given all that a seat has seen, if every layout was as likely as another.

A ship's position is always its index in `rules.sea.runs(length)`.
"""

from salvo._analysis.odds.answer import Odds
from salvo._analysis.odds.knowledge import Knowledge, knowledge_of
from salvo._analysis.odds.listing import layouts
from salvo._analysis.odds.method import odds

__all__ = ["Knowledge", "Odds", "knowledge_of", "layouts", "odds"]
