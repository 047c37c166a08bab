groups:
  - name: mien
    rules:
      - alert: MienGatewayDown
        expr: absent(up{service="gateway"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No gateway answers.}

      - alert: MienServiceDown
        expr: max by (of) (mien_replicas) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.of }} is running."}

      - alert: MienNotReady
        expr: min by (service) (mien_ready) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.service }} cannot reach Redis or its database."}

      - alert: MienCameraDown
        expr: max by (camera) (mien_camera_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} gives no results; see `mien streams list`."}

      - alert: MienFramesDropped
        expr: >
          sum by (camera) (rate(mien_camera_dropped_frames_total[5m]))
          / sum by (camera) (rate(mien_camera_frames_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} drops over 5% of its frames; add capacity."}

      - alert: MienResultsLate
        expr: histogram_quantile(0.95, sum by (le) (rate(mien_frame_latency_seconds_bucket[5m]))) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: One frame in twenty takes over half a second.}

      - alert: MienQueueLagging
        expr: >
          histogram_quantile(0.95, sum by (le, queue) (
            rate(mien_queue_lag_seconds_bucket{queue=~"embedding|expression|verification"}[5m]))) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Requests wait for {{ $labels.queue }}; add a replica."}

      - alert: MienCallsFailing
        expr: >
          sum by (service) (rate(mien_calls_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum by (service) (rate(mien_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of {{ $labels.service }}'s calls fail."}

      - alert: MienDeadLetters
        expr: sum by (queue) (increase(mien_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Entries of {{ $labels.queue }} were given up; see mien:dead-letters."}

      - alert: MienJobFailed
        expr: sum(increase(mien_job_attempts_total{state="failed"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: A training job failed; see `mien jobs list`.}

      - alert: MienEventsLost
        expr: sum(increase(mien_events_lost_total[10m])) > 0
        labels: {severity: critical}
        annotations: {summary: Events were dropped because the database was away.}

      - alert: MienAgentSilent
        expr: time() - max by (agent) (mien_agent_seen_timestamp_seconds) > 120
        labels: {severity: warning}
        annotations: {summary: "The edge agent {{ $labels.agent }} has not called for two minutes."}

      - alert: MienAgentBlind
        expr: >
          max by (agent) (mien_agent_watching and time() - mien_agent_seen_timestamp_seconds < 120) == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The edge agent {{ $labels.agent }} gets no frames from its camera."}
