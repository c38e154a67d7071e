# For each alert, a half hour of samples, a minute apart, at whose end it fires, and others that leave it quiet.
# Values are in promtool's notation: 5+2x30 starts at 5 and adds 2, thirty times.
SalvoNoReplicaReady:
  fires:
    - salvo_store_up: 1x20 0x9
    - salvo_store_up: 1x10 stale
  quiet:
    - {'salvo_store_up{instance="a"}': 0x30, 'salvo_store_up{instance="b"}': 1x30}
    - salvo_store_up: 1x29 0
SalvoReplicaDown:
  fires:
    - {up: 1x20 0x9, salvo_build_info: 1x20 stale}
  quiet:
    - {up: 1x20 stale, salvo_build_info: 1x20 stale} # It was scaled away.
    - {'up{job="other"}': 0x30, 'up{job="salvo"}': 1x30, 'salvo_build_info{job="salvo"}': 1x30}
SalvoStoreUnreachable:
  fires:
    - salvo_store_up: 1x28 0 0
  quiet:
    - salvo_store_up: 1x29 0
SalvoStoreFlapping:
  fires:
    - salvo_store_breaks_total: 0+1x30
  quiet:
    - salvo_store_breaks_total: 0x25 2x4 # One failover.
SalvoStoreNearlyFull:
  fires:
    - {salvo_store_memory_bytes: 85x30, salvo_store_memory_limit_bytes: 100x30}
  quiet:
    - {salvo_store_memory_bytes: 75x30, salvo_store_memory_limit_bytes: 100x30}
    - {salvo_store_memory_bytes: 85x30, salvo_store_memory_limit_bytes: 0x30}
SalvoCommitsSlow:
  fires:
    - salvo_commit_duration_seconds_bucket{le="0.1"}: 0+950x30
      salvo_commit_duration_seconds_bucket{le="0.25"}: 0+1000x30
      salvo_commit_duration_seconds_bucket{le="+Inf"}: 0+1000x30
  quiet:
    - salvo_commit_duration_seconds_bucket{le="0.1"}: 0+995x30
      salvo_commit_duration_seconds_bucket{le="0.25"}: 0+1000x30
      salvo_commit_duration_seconds_bucket{le="+Inf"}: 0+1000x30
SalvoCommandsWaiting:
  fires:
    - salvo_commit_wait_seconds_bucket{le="0.25"}: 0+950x30
      salvo_commit_wait_seconds_bucket{le="0.5"}: 0+1000x30
      salvo_commit_wait_seconds_bucket{le="+Inf"}: 0+1000x30
  quiet:
    - salvo_commit_wait_seconds_bucket{le="0.25"}: 0+995x30
      salvo_commit_wait_seconds_bucket{le="0.5"}: 0+1000x30
      salvo_commit_wait_seconds_bucket{le="+Inf"}: 0+1000x30
SalvoEventLoopLagging:
  fires:
    - salvo_event_loop_lag_seconds_bucket{le="0.1"}: 0+550x30
      salvo_event_loop_lag_seconds_bucket{le="0.25"}: 0+600x30
      salvo_event_loop_lag_seconds_bucket{le="+Inf"}: 0+600x30
  quiet:
    - salvo_event_loop_lag_seconds_bucket{le="0.1"}: 0+598x30
      salvo_event_loop_lag_seconds_bucket{le="0.25"}: 0+600x30
      salvo_event_loop_lag_seconds_bucket{le="+Inf"}: 0+600x30
SalvoReplicaNearlyFull:
  fires:
    - {salvo_replica_matches: 85x30, salvo_replica_matches_limit: 100x30}
  quiet:
    - {salvo_replica_matches: 75x27 95x2, salvo_replica_matches_limit: 100x30}
SalvoRefusingMatches:
  fires:
    - salvo_refusals_total{code="OVERLOADED"}: 0+1x30
    - salvo_refusals_total{code="STORE_FULL"}: 0+1x30
  quiet:
    - salvo_refusals_total{code="OVERLOADED"}: 0x28 50 50 # One burst.
    - salvo_refusals_total{code="LIMIT_REACHED"}: 0+100x30
SalvoInternalErrors:
  fires:
    - salvo_refusals_total{code="INTERNAL"}: 0x29 1
    - salvo_refusals_total{code="NEWER_FORMAT"}: 0x29 1
  quiet:
    - {'salvo_refusals_total{code="INTERNAL"}': 0x5 1x24, 'salvo_refusals_total{code="NOT_YOUR_TURN"}': 0+9x30}
SalvoClocksStopped:
  fires:
    - salvo_credited_seconds_total: 0+3x30
  quiet:
    - salvo_credited_seconds_total: 0x20 0+500x9 # A rolling restart.
SalvoSetAside:
  fires:
    - salvo_set_aside: 0x20 1x10
    - salvo_passed_over_total: 0x20 1x10
  quiet:
    - salvo_set_aside: 0x10 1x10 0x10 # Retried.
SalvoDeadlinesLate:
  fires:
    - salvo_deadline_lateness_seconds_bucket{le="2.5"}: 0+5x30
      salvo_deadline_lateness_seconds_bucket{le="5"}: 0+10x30
      salvo_deadline_lateness_seconds_bucket{le="+Inf"}: 0+10x30
  quiet:
    - salvo_deadline_lateness_seconds_bucket{le="2.5"}: 0+10x30
      salvo_deadline_lateness_seconds_bucket{le="5"}: 0+10x30
      salvo_deadline_lateness_seconds_bucket{le="+Inf"}: 0+10x30
    - salvo_deadline_lateness_seconds_bucket{le="2.5"}: 0x30 # No clock ran out.
      salvo_deadline_lateness_seconds_bucket{le="+Inf"}: 0x30
SalvoBotsWaiting:
  fires:
    - salvo_hosted_bots_waiting: 3x30
    - {salvo_trials: 1x30, salvo_hosts: 0x30}
  quiet:
    - {salvo_hosted_bots_waiting: 0x30, salvo_trials: 4x30, salvo_hosts: 1x30}
    - {salvo_hosted_bots_waiting: 0x30, salvo_trials: 0x30, salvo_hosts: 0x30}

SalvoOutboxBacklog:
  fires:
    - salvo_outbox_backlog: 0+100x30
  quiet:
    - {'salvo_outbox_backlog{instance="a"}': 600x30, 'salvo_outbox_backlog{instance="b"}': 600x30}
