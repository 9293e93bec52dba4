summary: The other hosts wait for a pod that waits for them.
meaning: |
  With `LeaderReady` or `OrderedReady`, the other pods are made only once the first is ready. A TPU
  worker becomes ready only once all its peers have joined.
base: leaderworkerset
set: {containers.0: {readinessProbe: {tcpSocket: {port: 8000}}}}
wrong:
  set: {spec: {startupPolicy: LeaderReady}}
