summary: A liveness or startup probe kills a container again and again.
meaning: |
  A large model loads for many minutes, and answers no probe until then. The kubelet ends it, so the
  pod shows `CrashLoopBackOff` with exit code 137, though nothing has crashed. Add a `startupProbe`
  whose `periodSeconds` times `failureThreshold` covers the whole load.
command: doctor
base:
  - running-slice
  - apiVersion: v1
    kind: Event
    metadata: {name: probe}
    involvedObject: {kind: Pod, name: w1}
    reason: Unhealthy
    message: "Liveness probe failed: connection refused"
wrong:
  set:
    Pod/w1.status:
      containerStatuses:
        - name: worker
          state: {waiting: {reason: CrashLoopBackOff}}
          lastState: {terminated: {exitCode: 137}}
