# Example Prometheus rules, a group for each program. The chart renders only the groups of those
# that it runs; if you load this file yourself, remove the others.
groups:
  # `slicegate serve`. docs/troubleshooting.md says what to do for each.
  - name: slicegate
    rules:
      # From the API server's metrics, so it also sees an outage, a firewall and a wrong caBundle.
      - alert: SlicegateUnreachable
        expr: >-
          sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+[.]slicegate[.]io", error_type="calling_webhook_error"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses objects because it cannot call {{ $labels.name }}.

      - alert: SlicegateAbsent
        expr: absent(slicegate_requests_in_flight)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of the webhook reports metrics.

      - alert: SlicegatePolicyFailing
        expr: sum by (policy) (rate(slicegate_decisions_total{decision="error"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Policy {{ $labels.policy }} crashes or passes its limits.

      # Services and Nodes are left out: tpu-pod works without the right to read them.
      - alert: SlicegateContextFailing
        expr: sum by (kind) (rate(slicegate_context_calls_total{result="error", kind!~"Service|Node"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Policies cannot read {{ $labels.kind }} objects, and deny what needs them.

      - alert: SlicegateCertificateExpiring
        expr: min(slicegate_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The serving certificate expires in {{ $value | humanizeDuration }}.

      - alert: SlicegateFileRefused
        expr: max by (file) (slicegate_file_refused) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The new {{ $labels.file }} is refused. A replica that restarts will not come up.

      - alert: SlicegateWatchDown
        expr: min by (kind) (slicegate_watch_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The watch of {{ $labels.kind }} is down, so each lookup goes to the API server.

      - alert: SlicegateOverloaded
        expr: sum(rate(slicegate_refused_requests_total{reason="overload"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The webhook turns requests away. Add replicas.

      - alert: SlicegateSlow
        expr: >-
          histogram_quantile(0.99, sum by (policy, le) (rate(slicegate_evaluation_seconds_bucket[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Policy {{ $labels.policy }} takes over half of its time limit.

  # `slicegate watch`. docs/troubleshooting.md says what to do for each.
  - name: slicegate-watch
    rules:
      # A container that crashes runs for moments in between, and those must not start the wait anew.
      - alert: SlicegateSliceStuck
        expr: max by (namespace, workload, code) (max_over_time(slicegate_slices{state="stuck"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.workload }} in {{ $labels.namespace }} is stuck: {{ $labels.code }}."
          description: Run `slicegate doctor --live -n {{ $labels.namespace }}` for the cause and the fix.

      - alert: SlicegateChipsIdle
        expr: max by (accelerator) (slicegate_chips{use="idle"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} chips of {{ $labels.accelerator }} are on ready nodes, and no pod holds them."

      - alert: SlicegateWebhookFault
        expr: max by (code) (slicegate_workload_findings{code=~"webhook-.+"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "New TPU pods are refused or left untouched: {{ $labels.code }}."

      - alert: SlicegateWatchBlind
        expr: max(slicegate_watch_blind) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: slicegate watch does not see the whole cluster, so a stuck slice may go untold.

      - alert: SlicegateWatchSilent
        expr: absent(slicegate_watch_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of slicegate watch speaks, so a stuck slice goes untold.

      - alert: SlicegateWatchEventsFailing
        expr: sum(rate(slicegate_watch_events_total{result="failed"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: slicegate watch cannot write its Events.

  # docs/provisioner-events.md says what to do for each.
  - name: slicegate-provisioner
    rules:
      # Both controllers serve the first metric. The second picks this one's replicas.
      - alert: SlicegateProvisionerLeaderless
        expr: absent(slicegate_controller_leader == 1 and slicegate_provisioner_failed_passes_total)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of the provisioner acts, so no node pool is made or deleted.

      - alert: SlicegateProvisionerStalled
        expr: >-
          time() - slicegate_provisioner_last_pass_timestamp_seconds > 600 and slicegate_controller_leader == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The provisioner finishes no pass. It cannot list node pools, pods or JobSets.

      - alert: SlicegateProvisionerCredentialsFailing
        expr: sum(rate(slicegate_provisioner_credential_errors_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The provisioner gets no token for GKE, so no node pool is made or deleted.

      - alert: SlicegateProvisionerRequestsFailing
        expr: sum(rate(slicegate_provisioner_kubernetes_errors_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps refusing or failing the provisioner's watches and reads.

      - alert: SlicegateNodePoolsFailing
        expr: >-
          sum by (reason) (increase(slicegate_provisioner_events_total{reason=~"NodePoolCreationFailed|NodePoolDeletionFailed"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The provisioner keeps reporting {{ $labels.reason }}.

      - alert: SlicegateNodePoolOverdue
        expr: max(slicegate_provisioner_overdue_pools) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Node pools that are no longer wanted still cost money.

  # docs/task-groups.md says what to do for each.
  - name: slicegate-task-groups
    rules:
      - alert: SlicegateTaskGroupsLeaderless
        expr: absent(slicegate_controller_leader == 1 and slicegate_task_groups_writes_total)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of the task group controller acts, so no group starts.

      - alert: SlicegateTaskGroupsStandingBack
        expr: max(slicegate_task_groups_standing_back) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Kuscia's own controller runs the groups, so this one does nothing and lifts no gate.

      - alert: SlicegateTaskGroupsWatchFailing
        expr: sum(rate(slicegate_task_groups_watch_errors_total[5m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: A watch of the task group controller keeps breaking, so groups may not go on.

      - alert: SlicegateTaskGroupsRequestsFailing
        expr: sum(rate(slicegate_task_groups_reconciles_total{result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server refuses or does not answer the task group controller.

      - alert: SlicegateTaskGroupFailed
        expr: sum(increase(slicegate_task_groups_transitions_total{phase="Failed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A task group has failed in the last 15 minutes.
