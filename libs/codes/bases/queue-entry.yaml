apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: jobset-train-1a2b3
  ownerReferences: [{kind: JobSet, name: train}]
spec: {queueName: team}
status:
  conditions:
    - type: QuotaReserved
      status: "False"
      reason: Pending
      message: insufficient unused quota for google.com/tpu in flavor v6e, 16 more needed
