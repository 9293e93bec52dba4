summary: Kueue has quota for the workload, and waits for an admission check.
meaning: |
  Another controller must agree first, such as one that asks for nodes with a ProvisioningRequest.
  That can rightly take hours. The finding quotes the check's message.
command: doctor
base: [jobset, queue-entry]
wrong:
  set:
    conditions: [{type: QuotaReserved, status: "True"}]
    status: {admissionChecks: [{name: capacity, state: Pending}]}
