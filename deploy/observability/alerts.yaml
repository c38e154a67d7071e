# Prometheus alert rules. Each has an entry in docs/monitoring.md and cases in ops_tests/alert_cases.yaml.
groups:
  - name: salvo
    rules:
      - alert: SalvoNoReplicaReady
        expr: (sum(salvo_store_up) or vector(0)) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No replica can take a shot."
          runbook: docs/monitoring.md#salvonoreplicaready

      - alert: SalvoReplicaDown
        expr: (up and on (job, instance) last_over_time(salvo_build_info[1h])) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          runbook: docs/monitoring.md#salvoreplicadown

      - alert: SalvoStoreUnreachable
        expr: salvo_store_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store."
          runbook: docs/monitoring.md#salvostoreunreachable

      - alert: SalvoStoreFlapping
        expr: increase(salvo_store_breaks_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing the store."
          runbook: docs/monitoring.md#salvostoreflapping

      - alert: SalvoStoreNearlyFull
        expr: max by (job, shard) (salvo_store_memory_bytes / (salvo_store_memory_limit_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} uses {{ $value | humanizePercentage }} of its memory."
          runbook: docs/monitoring.md#salvostorenearlyfull

      - alert: SalvoCommitsSlow
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(salvo_commit_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits on {{ $labels.instance }} take over 100 ms at p99."
          runbook: docs/monitoring.md#salvocommitsslow

      - alert: SalvoCommandsWaiting
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(salvo_commit_wait_seconds_bucket[5m]))) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Commands on {{ $labels.instance }} queue for over 250 ms at p99."
          runbook: docs/monitoring.md#salvocommandswaiting

      - alert: SalvoEventLoopLagging
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(salvo_event_loop_lag_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The event loop of {{ $labels.instance }} is over 100 ms late at p99."
          runbook: docs/monitoring.md#salvoeventlooplagging

      - alert: SalvoReplicaNearlyFull
        expr: salvo_replica_matches / salvo_replica_matches_limit > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of its limit of matches."
          runbook: docs/monitoring.md#salvoreplicanearlyfull

      - alert: SalvoRefusingMatches
        expr: sum by (job, code) (rate(salvo_refusals_total{code=~"OVERLOADED|STORE_FULL"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "New matches are refused with {{ $labels.code }}."
          runbook: docs/monitoring.md#salvorefusingmatches

      - alert: SalvoInternalErrors
        expr: sum by (job, code) (increase(salvo_refusals_total{code=~"INTERNAL|NEWER_FORMAT"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Calls fail with {{ $labels.code }}."
          runbook: docs/monitoring.md#salvointernalerrors

      - alert: SalvoSetAside
        expr: max by (job) (salvo_set_aside) > 0 or sum by (job) (increase(salvo_passed_over_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Something in the store is damaged, and waits for an operator."
          runbook: docs/monitoring.md#salvosetaside

      - alert: SalvoBotsWaiting
        expr: >-
          max by (job) (salvo_hosted_bots_waiting) > 0
          or (max by (job) (salvo_trials) > 0 and max by (job) (salvo_hosts) == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Bots that were handed in have no host to run them."
          runbook: docs/monitoring.md#salvobotswaiting

      - alert: SalvoClocksStopped
        expr: sum by (job) (rate(salvo_credited_seconds_total[5m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Outages keep stopping the clocks of matches."
          runbook: docs/monitoring.md#salvoclocksstopped

      - alert: SalvoDeadlinesLate
        expr: histogram_quantile(0.99, sum by (job, le) (rate(salvo_deadline_lateness_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Timeouts are acted on over 2.5 s late at p99."
          runbook: docs/monitoring.md#salvodeadlineslate

      - alert: SalvoOutboxBacklog
        expr: max by (job) (salvo_outbox_backlog) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} changes have yet to reach lists and ratings."
          runbook: docs/monitoring.md#salvooutboxbacklog
