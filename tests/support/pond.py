"""Rule sets so small that their odds can be worked out on paper."""

from dataclasses import replace

from salvo.server.engine.rules import CLASSIC, ShipClass

POND = replace(CLASSIC, name="pond", width=4, height=4, fleet=(ShipClass("punt", 3),))
POND_VOLLEYS = replace(POND, shots=2)
