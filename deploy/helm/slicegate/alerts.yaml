# Example Prometheus rules for `slicegate serve`. docs/troubleshooting.md says what to do for each.
groups:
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

      # Services are left out: tpu-pod works without the right to read them.
      - alert: SlicegateContextFailing
        expr: sum by (kind) (rate(slicegate_context_calls_total{result="error", kind!="Service"}[5m])) > 0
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
