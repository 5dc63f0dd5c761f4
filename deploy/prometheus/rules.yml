# The notifier sends the operator each firing rule's summary. Caregivers' alerts, and the notice that monitoring
# has stopped, do not depend on these. `page` means that a resident's alert could be missed.
groups:
  - name: processes
    rules:
      # A container that has gone has no `up` series at all, and a dead one's has the value 0.
      - alert: ServiceDown
        expr: >
          absent(up{job="gateway"}) or absent(up{job="processor"}) or absent(up{job="scheduler"})
          or absent(up{job="notifier"}) or absent(up{job="portal"}) or max by (job) (up) == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No {{ $labels.job }} is running." }

      - alert: ServiceRestarting
        expr: max by (job) (changes(process_start_time_seconds[15m])) >= 3
        labels: { severity: warn }
        annotations: { summary: "The {{ $labels.job }} keeps restarting. Read its log." }

  - name: scans
    rules:
      - alert: UploadsNotKept
        expr: sum(rate(hearthwatch_refusals_total{reason="unavailable"}[2m])) > 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "The gateway cannot keep uploads. Check Kafka, the database and the disk." }

      - alert: UploadsStopped
        expr: sum(rate(hearthwatch_uploads_total[10m])) == 0 and sum(increase(hearthwatch_uploads_total[2h])) > 600
        labels: { severity: page }
        annotations: { summary: "No watch has reached the gateway for ten minutes. Check DNS, TLS and the network." }

      # 30 seconds of uploads at the present rate, so that one rule suits ten residents and 100,000.
      - alert: ProcessingBehind
        expr: >
          sum(max by (partition) (hearthwatch_kafka_lag_messages))
            > 100 + 30 * sum(rate(hearthwatch_uploads_total[5m]))
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Scans are waiting in Kafka. Check the database, or add a processor." }

      - alert: EstimatesSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(hearthwatch_scan_to_row_seconds_bucket[5m]))) > 10
        for: 10m
        labels: { severity: warn }
        annotations: { summary: "Estimates are stored more than ten seconds after their upload." }

      - alert: ScansSetAside
        expr: >
          sum by (reason) (rate(hearthwatch_set_aside_total[10m]))
            > 0.01 * scalar(sum(rate(hearthwatch_uploads_total[10m])))
        for: 15m
        labels: { severity: warn }
        annotations: { summary: "Over 1% of uploads are being set aside as {{ $labels.reason }}." }

      - alert: ModelFailing
        expr: >
          sum(increase(hearthwatch_model_failures_total[15m])) > 0
          or sum(increase(hearthwatch_settling_failures_total[15m])) > 0
        labels: { severity: warn }
        annotations: { summary: "A home's model is failing. The log has the home's or the resident's number." }

  - name: checks
    rules:
      - alert: MonitoringStopped
        expr: max(hearthwatch_monitoring_stopped) == 1
        labels: { severity: page }
        annotations: { summary: "Monitoring has stopped. `hearthwatch doctor` says why." }

      - alert: LiveChecksStopped
        expr: >
          time() - max by (task) (hearthwatch_job_last_success_timestamp_seconds{task="live"}) > 180
          or absent(hearthwatch_job_last_success_timestamp_seconds{task="live"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: "The alert rules are not being checked." }

      - alert: JobOverdue
        expr: time() - max by (task) (hearthwatch_job_last_success_timestamp_seconds{task!="live"}) > 3 * 3600
        for: 10m
        labels: { severity: warn }
        annotations: { summary: "The {{ $labels.task }} job has not succeeded for three hours." }

      - alert: ResidentsSkipped
        expr: sum by (task) (increase(hearthwatch_job_residents_total{outcome="failed"}[15m])) > 0
        labels: { severity: warn }
        annotations: { summary: "The {{ $labels.task }} job fails for some residents. The log has their numbers." }

  - name: delivery
    rules:
      - alert: NotifierStuck
        expr: time() - max(hearthwatch_notifier_last_round_timestamp_seconds) > 120
        for: 1m
        labels: { severity: page }
        annotations: { summary: "The notifier is running, but is not sending." }

      - alert: MessagesWaiting
        expr: max(hearthwatch_outbox_oldest_seconds) > 600
        labels: { severity: warn }
        annotations: { summary: "A message has waited ten minutes. `hearthwatch contact list` shows failing channels." }

      - alert: NothingDelivered
        expr: >
          sum(increase(hearthwatch_deliveries_total{outcome="failed"}[10m])) > 2
          unless sum(increase(hearthwatch_deliveries_total{outcome="sent"}[10m])) > 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "Every attempt to send a message is failing." }
