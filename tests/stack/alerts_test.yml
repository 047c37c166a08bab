rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

# All is well for ten minutes, and then everything goes wrong.
tests:
  - interval: 1m
    input_series:
      - {series: 'up{service="gateway"}', values: 1x10 0x15}
      - {series: 'mien_replicas{of="tracking"}', values: 1x10 0x15}
      - {series: 'mien_ready{service="verification"}', values: 1x10 0x15}
      - {series: 'mien_camera_up{camera="yard"}', values: 1x4 0 1x4 0x15}
      - {series: 'mien_camera_frames_total{camera="hall"}', values: 0+1000x26}
      - {series: 'mien_camera_dropped_frames_total{camera="hall"}', values: 0+10x10 300+200x15}
      - {series: 'mien_frame_latency_seconds_bucket{le="0.25"}', values: 0+100x10 1000x15}
      - {series: 'mien_frame_latency_seconds_bucket{le="1"}', values: 0+100x26}
      - {series: 'mien_frame_latency_seconds_bucket{le="+Inf"}', values: 0+100x26}
      - {series: 'mien_queue_lag_seconds_bucket{queue="embedding",le="0.25"}', values: 0+100x10 1000x15}
      - {series: 'mien_queue_lag_seconds_bucket{queue="embedding",le="1"}', values: 0+100x26}
      - {series: 'mien_queue_lag_seconds_bucket{queue="embedding",le="+Inf"}', values: 0+100x26}
      - {series: 'mien_calls_total{service="gateway",code="NOT_FOUND"}', values: 0+100x26}
      - {series: 'mien_calls_total{service="gateway",code="UNAVAILABLE"}', values: 0+1x10 40+30x15}
      - {series: 'mien_dead_letters_total{queue="embedding"}', values: 0x19 1x6}
      - {series: 'mien_job_attempts_total{state="failed"}', values: 0x19 1x6}
      - {series: mien_events_lost_total, values: 0x19 5x6}
      - {series: 'mien_agent_seen_timestamp_seconds{agent="gate"}', values: 0+60x10 600x15}
      - {series: 'mien_agent_seen_timestamp_seconds{agent="shed"}', values: 0+60x26}
      - {series: 'mien_agent_watching{agent="shed"}', values: 1x10 0x15}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[10m])', eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="MienGatewayDown"}', value: 1}
          - {labels: '{alertname="MienServiceDown"}', value: 1}
          - {labels: '{alertname="MienNotReady"}', value: 1}
          - {labels: '{alertname="MienCameraDown"}', value: 1}
          - {labels: '{alertname="MienFramesDropped"}', value: 1}
          - {labels: '{alertname="MienResultsLate"}', value: 1}
          - {labels: '{alertname="MienQueueLagging"}', value: 1}
          - {labels: '{alertname="MienCallsFailing"}', value: 1}
          - {labels: '{alertname="MienDeadLetters"}', value: 1}
          - {labels: '{alertname="MienJobFailed"}', value: 1}
          - {labels: '{alertname="MienEventsLost"}', value: 1}
          - {labels: '{alertname="MienAgentSilent"}', value: 1}
          - {labels: '{alertname="MienAgentBlind"}', value: 1}
    alert_rule_test:
      - eval_time: 25m
        alertname: MienServiceDown
        exp_alerts:
          - exp_labels: {severity: critical, of: tracking}
            exp_annotations: {summary: No replica of tracking is running.}
