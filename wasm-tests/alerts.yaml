# For `promtool test rules`: no alert fires on a healthy day, and each fires on its fault.
rule_files: [../deploy/helm/slicegate/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: healthy, with one brief failure of each kind
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_rejection_count{name="tpu-pod.slicegate.io", error_type="calling_webhook_error"}', values: 0x78 1x11}
      - {series: 'apiserver_admission_webhook_rejection_count{name="tpu-pod.slicegate.io", error_type="no_error"}', values: 0+1x90}
      - {series: 'apiserver_admission_webhook_rejection_count{name="other.example", error_type="calling_webhook_error"}', values: 0+1x90}
      - {series: slicegate_requests_in_flight, values: 0x90}
      - {series: 'slicegate_decisions_total{policy="a", decision="denied"}', values: 0+1x90}
      - {series: 'slicegate_decisions_total{policy="a", decision="error"}', values: 0x78 1x11}
      - {series: 'slicegate_context_calls_total{result="error", kind="Service"}', values: 0+1x90}
      - {series: 'slicegate_context_calls_total{result="error", kind="Pod"}', values: 0x78 1x11}
      - {series: slicegate_certificate_expiry_timestamp_seconds, values: 2592000x90}
      - {series: 'slicegate_file_refused{file="config"}', values: 0x78 1 0x10}
      - {series: 'slicegate_watch_up{kind="Pod"}', values: 1x78 0 1x10}
      - {series: 'slicegate_refused_requests_total{reason="overload"}', values: 0x78 1x11}
      - {series: 'slicegate_evaluation_seconds_bucket{policy="a", le="0.5"}', values: 0+10x90}
      - {series: 'slicegate_evaluation_seconds_bucket{policy="a", le="+Inf"}', values: 0+10x90}
      - {series: 'slicegate_controller_leader{pod="pools"}', values: 1x90}
      - {series: 'slicegate_provisioner_failed_passes_total{pod="pools"}', values: 0x90}
      - {series: 'slicegate_provisioner_last_pass_timestamp_seconds{pod="pools"}', values: 0+60x90}
      # A replica that waits for the Lease never finishes a pass.
      - {series: 'slicegate_controller_leader{pod="standby"}', values: 0x90}
      - {series: 'slicegate_provisioner_last_pass_timestamp_seconds{pod="standby"}', values: 0x90}
      - {series: 'slicegate_provisioner_events_total{reason="NodePoolCreationFailed"}', values: 0x78 1x11}
      - {series: slicegate_provisioner_overdue_pools, values: 0x70 1x19}
      - {series: slicegate_provisioner_credential_errors_total, values: 0x70 1x19}
      - {series: slicegate_provisioner_kubernetes_errors_total, values: 0x70 1x19}
      - {series: slicegate_task_groups_standing_back, values: 0x70 1x5 0x13}
      - {series: 'slicegate_controller_leader{pod="groups"}', values: 1x90}
      - {series: 'slicegate_task_groups_writes_total{pod="groups"}', values: 0x90}
      - {series: slicegate_task_groups_watch_errors_total, values: 0x78 1x11}
      - {series: 'slicegate_task_groups_reconciles_total{result="error"}', values: 0x78 1x11}
      - {series: slicegate_watch_leader, values: 1x70 0 1x20}
      - {series: 'slicegate_watch_blind{kind="Pod"}', values: 0x70 1 0x20}
      - {series: 'slicegate_watch_events_total{result="failed"}', values: 0x70 1x20}
      - {series: 'slicegate_slices{workload="Job/a", state="running"}', values: 1x90}
      - {series: 'slicegate_slices{workload="Job/b", state="stuck", code="no-room"}', values: _x70 1 stale}
      - {series: 'slicegate_workload_findings{code="backoff-limit"}', values: 1x90}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: chips are idle between jobs, or for good
    interval: 1m
    input_series:
      - {series: 'slicegate_chips{accelerator="busy", use="idle"}', values: 8x80 0x5 8x80}
      - {series: 'slicegate_chips{accelerator="busy", use="running"}', values: 8x160}
      - {series: 'slicegate_chips{accelerator="forgotten", use="idle"}', values: 8x160}
    alert_rule_test:
      - alertname: SlicegateChipsIdle
        eval_time: 150m
        exp_alerts:
          - exp_labels: {accelerator: forgotten, severity: warning}
            exp_annotations: {summary: "8 chips of forgotten are on ready nodes, and no pod holds them."}

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="SlicegateAbsent"}', value: 1}
          - {labels: '{alertname="SlicegateWatchSilent"}', value: 1}
          - {labels: '{alertname="SlicegateProvisionerLeaderless"}', value: 1}
          - {labels: '{alertname="SlicegateTaskGroupsLeaderless"}', value: 1}

  - name: every other fault lasts
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_rejection_count{name="tpu-pod.slicegate.io", error_type="calling_webhook_error"}', values: 0+1x90}
      - {series: slicegate_requests_in_flight, values: 0x90}
      - {series: 'slicegate_decisions_total{policy="a", decision="error"}', values: 0+1x90}
      - {series: 'slicegate_context_calls_total{result="error", kind="Pod"}', values: 0+1x90}
      - {series: slicegate_certificate_expiry_timestamp_seconds, values: 86400x90}
      - {series: 'slicegate_file_refused{file="config"}', values: 1x90}
      - {series: 'slicegate_watch_up{kind="Pod"}', values: 0x90}
      - {series: 'slicegate_refused_requests_total{reason="overload"}', values: 0+1x90}
      - {series: 'slicegate_evaluation_seconds_bucket{policy="a", le="1"}', values: 0x90}
      - {series: 'slicegate_evaluation_seconds_bucket{policy="a", le="2"}', values: 0+10x90}
      - {series: 'slicegate_evaluation_seconds_bucket{policy="a", le="+Inf"}', values: 0+10x90}
      - {series: 'slicegate_controller_leader{pod="pools"}', values: 1x90}
      - {series: 'slicegate_provisioner_failed_passes_total{pod="pools"}', values: 0+1x90}
      - {series: 'slicegate_provisioner_last_pass_timestamp_seconds{pod="pools"}', values: 0x90}
      - {series: 'slicegate_provisioner_events_total{reason="NodePoolCreationFailed"}', values: 0+1x90}
      - {series: slicegate_provisioner_overdue_pools, values: 1x90}
      - {series: slicegate_provisioner_credential_errors_total, values: 0+1x90}
      - {series: slicegate_provisioner_kubernetes_errors_total, values: 0+1x90}
      - {series: slicegate_task_groups_standing_back, values: 1x90}
      - {series: 'slicegate_controller_leader{pod="groups"}', values: 1x90}
      - {series: 'slicegate_task_groups_writes_total{pod="groups"}', values: 0x90}
      - {series: slicegate_task_groups_watch_errors_total, values: 0+1x90}
      - {series: 'slicegate_task_groups_reconciles_total{result="error"}', values: 0+1x90}
      - {series: 'slicegate_task_groups_transitions_total{phase="Failed"}', values: 0+1x90}
      - {series: slicegate_watch_leader, values: 1x90}
      - {series: 'slicegate_watch_blind{kind="Node"}', values: 1x90}
      - {series: 'slicegate_watch_events_total{result="failed"}', values: 0+1x90}
      # A crash loop.
      - {series: 'slicegate_slices{workload="Job/a", state="stuck", code="worker-crashing"}', values: 1x86 stale 1x3}
      - {series: 'slicegate_workload_findings{code="webhook-down"}', values: 1x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="SlicegateUnreachable"}', value: 1}
          - {labels: '{alertname="SlicegatePolicyFailing"}', value: 1}
          - {labels: '{alertname="SlicegateContextFailing"}', value: 1}
          - {labels: '{alertname="SlicegateCertificateExpiring"}', value: 1}
          - {labels: '{alertname="SlicegateFileRefused"}', value: 1}
          - {labels: '{alertname="SlicegateWatchDown"}', value: 1}
          - {labels: '{alertname="SlicegateOverloaded"}', value: 1}
          - {labels: '{alertname="SlicegateSlow"}', value: 1}
          - {labels: '{alertname="SlicegateProvisionerStalled"}', value: 1}
          - {labels: '{alertname="SlicegateNodePoolsFailing"}', value: 1}
          - {labels: '{alertname="SlicegateNodePoolOverdue"}', value: 1}
          - {labels: '{alertname="SlicegateProvisionerCredentialsFailing"}', value: 1}
          - {labels: '{alertname="SlicegateProvisionerRequestsFailing"}', value: 1}
          - {labels: '{alertname="SlicegateTaskGroupsStandingBack"}', value: 1}
          - {labels: '{alertname="SlicegateTaskGroupsWatchFailing"}', value: 1}
          - {labels: '{alertname="SlicegateTaskGroupsRequestsFailing"}', value: 1}
          - {labels: '{alertname="SlicegateTaskGroupFailed"}', value: 1}
          - {labels: '{alertname="SlicegateSliceStuck"}', value: 1}
          - {labels: '{alertname="SlicegateWebhookFault"}', value: 1}
          - {labels: '{alertname="SlicegateWatchBlind"}', value: 1}
          - {labels: '{alertname="SlicegateWatchEventsFailing"}', value: 1}
