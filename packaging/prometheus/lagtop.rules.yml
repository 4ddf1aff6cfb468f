# Alerts on lagtop serve. Test changes with: promtool test rules lagtop.rules.test.yml
groups:
  - name: lagtop
    rules:
      # A finding has already outlasted lagtop's own doubts, so this has no "for". Its severity is the finding's.
      # Once it fires, it goes on while nothing can say that it is over: for up to an hour while lagtop or
      # the cluster is away, and while a lagtop that has just started has no verdict on the group.
      - alert: LagtopFinding
        expr: |
          max by (cluster, group, kind, severity) (
              lagtop_finding{severity=~"warning|critical"}
            or
              ALERTS{alertname="LagtopFinding", alertstate="firing"}
                and on (cluster) max_over_time(lagtop_up[1h]) == 1
                unless on (cluster) lagtop_up == 1
            or
              ALERTS{alertname="LagtopFinding", alertstate="firing"}
                and on (cluster, group) lagtop_group_health{health=~"learning|unknown"}
                and on (cluster) time() - lagtop_start_timestamp_seconds < 12 * 60
          )
        annotations:
          summary: "Kafka consumer group {{ $labels.group }} on {{ $labels.cluster }}: {{ $labels.kind }}"
          description: &open >-
            To see why, and what to do, run:
            lagtop {{ if match ":[0-9]+$" $labels.cluster }}-b{{ else }}--context{{ end }}
            '{{ reReplaceAll "'" "'\\''" $labels.cluster }}' -- '{{ reReplaceAll "'" "'\\''" $labels.group }}'

      - alert: LagtopVerdictUnknown
        expr: max by (cluster, group) (lagtop_group_health{health=~"learning|unknown"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "lagtop has had no verdict on {{ $labels.group }} on {{ $labels.cluster }} for 30 minutes"
          description: *open

      # The cluster does not answer, no refresh ends, or a lagtop that was scraped within the hour is gone.
      - alert: LagtopBlind
        expr: |
          max by (cluster) (last_over_time(lagtop_up[1h]))
            unless on (cluster) (lagtop_up == 1 and time() - lagtop_last_refresh_timestamp_seconds < 10 * 60)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "lagtop cannot see {{ $labels.cluster }}, so trouble there raises no alert"
          description: >-
            Check that lagtop serve runs. To see which step of connecting fails, run:
            lagtop doctor {{ if match ":[0-9]+$" $labels.cluster }}-b{{ else }}--context{{ end }}
            '{{ reReplaceAll "'" "'\\''" $labels.cluster }}'

      # This takes over from LagtopBlind, which forgets a cluster after an hour.
      - alert: LagtopAbsent
        expr: absent_over_time(lagtop_up[55m])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No lagtop is being scraped
          description: "Check the scrape job, and run: systemctl status lagtop"

      - alert: LagtopRecordingStopped
        expr: lagtop_recording_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "lagtop has stopped recording {{ $labels.cluster }}; its disk may be full"
          description: "To see why, run on {{ $labels.instance }}: journalctl -u lagtop"
