"""Every Prometheus metric. Labels take values from fixed sets, never from users.

The names are public, and docs/monitoring.md lists them. Nothing is counted once for each shot.
"""

from itertools import product

from prometheus_client import Counter, Gauge, Histogram, Info, disable_created_metrics

from salvo.server.engine.events import Reason
from salvo.server.engine.refusal import Code
from salvo.server.engine.rules import PRESETS, Rules

disable_created_metrics()  # type: ignore[no-untyped-call]

_CUSTOM = "custom"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)

# Matches
LIVE_MATCHES = Gauge("salvo_live_matches", "The whole service's running matches and open challenges.")
REPLICA_MATCHES = Gauge("salvo_replica_matches", "Matches that are followed or have work on this replica.")
REPLICA_MATCHES_LIMIT = Gauge("salvo_replica_matches_limit", "This replica's --replica-matches.")
CACHED_MATCHES = Gauge("salvo_cached_matches", "Matches in this replica's memory.")
MATCHES_STARTED = Counter("salvo_matches_started_total", "Matches that began placement.", ["rules"])
MATCHES_ENDED = Counter("salvo_matches_ended_total", "Matches that ended.", ["rules", "reason"])
SHOTS = Counter("salvo_shots_total", "Shots committed by this replica.")
SET_ASIDE = Gauge("salvo_set_aside", "Damaged matches, filings and keys that wait for an operator.")

# Clients
STREAMS = Gauge("salvo_streams", "Open Play and Follow streams.")
HTTP_CONNECTIONS = Gauge("salvo_http_connections", "Open connections to the HTTP port, WebSockets included.")
RESUMES = Counter("salvo_resumes_total", "Requests to follow a match from an event past its start.")
REFUSALS = Counter("salvo_refusals_total", "Calls and commands refused.", ["code"])
RPC_SECONDS = Histogram(
    "salvo_rpc_duration_seconds", "Time to answer a unary call.", ["rpc"], buckets=_SECONDS
)

# Commits
COMMIT_WAIT_SECONDS = Histogram(
    "salvo_commit_wait_seconds", "How long a batch's oldest command was queued.", buckets=_SECONDS
)
COMMIT_SECONDS = Histogram("salvo_commit_duration_seconds", "Time for one group commit.", buckets=_SECONDS)
COMMIT_MATCHES = Histogram(
    "salvo_commit_batch_matches", "Matches in one group commit.", buckets=(1, 2, 5, 10, 25, 50, 100, 250, 500)
)
CONFLICTS = Counter("salvo_commit_conflicts_total", "Appends decided again because the log had moved on.")

# Clocks
DEADLINE_LATENESS_SECONDS = Histogram(
    "salvo_deadline_lateness_seconds", "How long after a clock ran out that was acted on.", buckets=_SECONDS
)
CREDITED_SECONDS = Counter("salvo_credited_seconds_total", "Outage time given back to seats' clocks.")

# Ladders
PASSED_OVER = Counter("salvo_passed_over_total", "Damaged records that a competition went on without.")
LADDER_WAIT_SECONDS = Histogram(
    "salvo_ladder_wait_seconds",
    "How long a ticket was queued before it got its game.",
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300),
)
PAIRING_SECONDS = Histogram(
    "salvo_pairing_duration_seconds",
    "How long a pairing pass took, with starting its matches.",
    buckets=_SECONDS,
)

# Hosted bots
HOSTS = Gauge("salvo_hosts", "Hosts that are renewing their leases.")
BOTS_RUNNING = Gauge("salvo_hosted_bots_running", "Hosted bots that a live host has.")
BOTS_WAITING = Gauge("salvo_hosted_bots_waiting", "Hosted bots that should play, and that no live host has.")
TRIALS = Gauge("salvo_trials", "Versions of hosted bots whose trial has not ended.")

# Replicas
BUILD = Info("salvo_build", "The version that this replica runs.")
REPLICAS = Gauge("salvo_replicas", "Replicas that leave heartbeats in the store, as this one sees it.")
LOOP_LAG_SECONDS = Histogram("salvo_event_loop_lag_seconds", "How late a timer fired.", buckets=_SECONDS)

# The store
STORE_UP = Gauge("salvo_store_up", "1 while this replica beats with its store, and otherwise 0.")
STORE_BREAKS = Counter("salvo_store_breaks_total", "Times that this replica lost its hold on the store.")
STORE_MEMORY = Gauge("salvo_store_memory_bytes", "The memory that a shard's primary uses.", ["shard"])
STORE_MEMORY_LIMIT = Gauge("salvo_store_memory_limit_bytes", "Its maxmemory, or 0 for none.", ["shard"])
OUTBOX_BACKLOG = Gauge("salvo_outbox_backlog", "Changes of phase that have yet to reach lists and ratings.")
DEADLINE_BACKLOG = Gauge("salvo_deadline_backlog", "Deadlines that are due and that no replica has taken.")

# A counter that first appears at 1 shows no increase, so its first error would raise no alert.
for _code in Code:
    REFUSALS.labels(_code)
for _rules, _reason in product([*PRESETS, _CUSTOM], Reason):
    MATCHES_STARTED.labels(_rules)
    MATCHES_ENDED.labels(_rules, _reason)


def rules_label(rules: Rules) -> str:
    return rules.name if rules.name in PRESETS else _CUSTOM
