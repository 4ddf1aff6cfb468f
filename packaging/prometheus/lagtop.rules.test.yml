rule_files: [lagtop.rules.yml]
evaluation_interval: 1m

tests:
  - name: a finding fires at once and ends with it, and information never fires
    interval: 1m
    input_series:
      - { series: 'lagtop_up{cluster="prod"}', values: 1x10 }
      - { series: 'lagtop_finding{cluster="prod",group="bob''s $(jobs)",kind="stalled",severity="critical"}', values: _ _ 1 1 stale }
      - { series: 'lagtop_finding{cluster="prod",group="old",kind="inactive",severity="info"}', values: 1x10 }
    alert_rule_test:
      - { eval_time: 1m, alertname: LagtopFinding }
      - eval_time: 2m
        alertname: LagtopFinding
        exp_alerts:
          - exp_labels: { cluster: prod, group: "bob's $(jobs)", kind: stalled, severity: critical }
            exp_annotations:
              summary: "Kafka consumer group bob's $(jobs) on prod: stalled"
              description: >-
                To see why, and what to do, run: lagtop --context 'prod' -- 'bob'\''s $(jobs)'
      - { eval_time: 4m, alertname: LagtopFinding }

  - name: a restart keeps the alert until there is a verdict, and brings back none that had ended
    interval: 1m
    input_series:
      - { series: 'lagtop_up{cluster="kafka-1:9092"}', values: 1 1 1 stale _ 1x5 }
      - { series: 'lagtop_last_refresh_timestamp_seconds{cluster="kafka-1:9092"}', values: 0 60 120 stale _ 300+60x5 }
      - { series: 'lagtop_start_timestamp_seconds{cluster="kafka-1:9092"}', values: -9000x2 stale _ 300x5 }
      - { series: 'lagtop_finding{cluster="kafka-1:9092",group="billing",kind="skew",severity="warning"}', values: 1 1 1 stale }
      - { series: 'lagtop_group_health{cluster="kafka-1:9092",group="billing",health="learning"}', values: _x5 1 1 stale }
      - { series: 'lagtop_finding{cluster="kafka-1:9092",group="mended",kind="stalled",severity="critical"}', values: 1 1 stale }
      - { series: 'lagtop_group_health{cluster="kafka-1:9092",group="mended",health="learning"}', values: _x5 1 1 stale }
    alert_rule_test:
      - eval_time: 4m
        alertname: LagtopFinding
        exp_alerts: &billing
          - exp_labels: { cluster: "kafka-1:9092", group: billing, kind: skew, severity: warning }
            exp_annotations:
              summary: "Kafka consumer group billing on kafka-1:9092: skew"
              description: "To see why, and what to do, run: lagtop -b 'kafka-1:9092' -- 'billing'"
      - { eval_time: 6m, alertname: LagtopFinding, exp_alerts: *billing }
      - { eval_time: 7m, alertname: LagtopFinding }
      - { eval_time: 8m, alertname: LagtopBlind }

  - name: lagtop is blind to a cluster that is down, hung or no longer served, and to no other
    interval: 1m
    input_series:
      - { series: 'lagtop_up{cluster="well"}', values: 1x20 }
      - { series: 'lagtop_last_refresh_timestamp_seconds{cluster="well"}', values: 0+60x20 }
      - { series: 'lagtop_up{cluster="down"}', values: 0x20 }
      - { series: 'lagtop_up{cluster="hung"}', values: 1x20 }
      - { series: 'lagtop_last_refresh_timestamp_seconds{cluster="hung"}', values: 0x20 }
      - { series: 'lagtop_up{cluster="gone"}', values: 1 1 stale }
      - { series: 'lagtop_last_refresh_timestamp_seconds{cluster="gone"}', values: 0 60 stale }
    promql_expr_test:
      - eval_time: 16m
        expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="LagtopBlind",cluster="down"}', value: 1 }
          - { labels: '{alertname="LagtopBlind",cluster="gone"}', value: 1 }
          - { labels: '{alertname="LagtopBlind",cluster="hung"}', value: 1 }
    alert_rule_test:
      - { eval_time: 4m, alertname: LagtopBlind }
      - eval_time: 5m
        alertname: LagtopBlind
        exp_alerts:
          - exp_labels: { cluster: down, severity: critical }
            exp_annotations:
              summary: lagtop cannot see down, so trouble there raises no alert
              description: "Check that lagtop serve runs. To see which step of connecting fails, run: lagtop doctor --context 'down'"

  - name: a lagtop that stays away goes on alerting, and its findings do not
    interval: 1m
    input_series:
      - { series: 'lagtop_up{cluster="prod"}', values: 1 stale }
      - { series: 'lagtop_finding{cluster="prod",group="billing",kind="stalled",severity="critical"}', values: 1 stale }
    promql_expr_test:
      - eval_time: 65m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="LagtopAbsent"}', value: 1 }]

  - name: a verdict that stays unknown, and a recording that stays stopped
    interval: 1m
    input_series:
      - { series: 'lagtop_group_health{cluster="prod",group="billing",health="learning"}', values: 1x9 stale }
      - { series: 'lagtop_group_health{cluster="prod",group="billing",health="unknown"}', values: _x10 1x30 }
      - { series: 'lagtop_recording_up{cluster="prod",instance="ops-1:9308"}', values: 1 0x20 }
    alert_rule_test:
      - { eval_time: 29m, alertname: LagtopVerdictUnknown }
      - eval_time: 30m
        alertname: LagtopVerdictUnknown
        exp_alerts:
          - exp_labels: { cluster: prod, group: billing, severity: warning }
            exp_annotations:
              summary: lagtop has had no verdict on billing on prod for 30 minutes
              description: "To see why, and what to do, run: lagtop --context 'prod' -- 'billing'"
      - { eval_time: 10m, alertname: LagtopRecordingStopped }
      - eval_time: 11m
        alertname: LagtopRecordingStopped
        exp_alerts:
          - exp_labels: { cluster: prod, instance: "ops-1:9308", severity: warning }
            exp_annotations:
              summary: lagtop has stopped recording prod; its disk may be full
              description: "To see why, run on ops-1:9308: journalctl -u lagtop"
