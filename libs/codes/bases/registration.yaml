apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: slicegate-webhook}
webhooks:
  - name: tpu-pod.slicegate.io
    clientConfig: {url: "https://webhook.example.com"}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
