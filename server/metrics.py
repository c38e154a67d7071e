"""Every Prometheus metric. Labels take values from fixed sets, never from users."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)

MATCHES_STARTED = Counter("salvo_matches_started_total", "Matches that began placement.", ["rules"])
MATCHES_ENDED = Counter("salvo_matches_ended_total", "Matches that ended.", ["rules", "reason"])
CACHED_MATCHES = Gauge("salvo_cached_matches", "Matches in this replica's memory.")
SHOTS = Counter("salvo_shots_total", "Shots committed by this replica.")
REFUSALS = Counter("salvo_refusals_total", "Calls and commands refused.", ["code"])
RPC_SECONDS = Histogram(
    "salvo_rpc_duration_seconds", "Time to answer a unary call.", ["rpc"], buckets=_SECONDS
)
COMMIT_SECONDS = Histogram("salvo_commit_duration_seconds", "Time for one group commit.", buckets=_SECONDS)
COMMIT_MATCHES = Histogram(
    "salvo_commit_batch_matches", "Matches in one group commit.", buckets=(1, 2, 5, 10, 25, 50, 100, 250, 500)
)
CONFLICTS = Counter("salvo_commit_conflicts_total", "Appends decided again because the log had moved on.")
DEADLINE_LATENESS_SECONDS = Histogram(
    "salvo_deadline_lateness_seconds", "How long after a clock ran out that was acted on.", buckets=_SECONDS
)
CREDITED_SECONDS = Counter("salvo_credited_seconds_total", "Outage time given back to seats' clocks.")
STREAMS = Gauge("salvo_streams", "Open Play and Follow streams.")
REPLICAS = Gauge("salvo_replicas", "Replicas that leave heartbeats in the store, as this one sees it.")
PAIRING_SECONDS = Histogram(
    "salvo_pairing_duration_seconds",
    "How long a pairing pass took, with starting its matches.",
    buckets=_SECONDS,
)
LOOP_LAG_SECONDS = Histogram("salvo_event_loop_lag_seconds", "How late a timer fired.", buckets=_SECONDS)
