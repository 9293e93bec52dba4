summary: No pod of the TPU webhook is ready.
meaning: |
  The webhook's Service has no ready endpoint. New pods are refused, or pass untouched where the
  `failurePolicy` is `Ignore`. Delete no TPU pod until the webhook runs again.
command: doctor
base:
  - registration
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: gate-1, namespace: system, labels: {kubernetes.io/service-name: gate}}
    endpoints: [{conditions: {ready: true}}]
set:
  MutatingWebhookConfiguration.clientConfig:
    url: null
    service: {namespace: system, name: gate}
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSEhNSHVnQXdJQkFnSUJBVEFGQmdNclpYQXdEVEVMTUFrR0ExVUVBd3dDWTJFd0lCY05NVGt3TVRBeE1EQXcKTURBd1doZ1BNakV5TURBeE1ERXdNREF3TURCYU1BMHhDekFKQmdOVkJBTU1BbU5oTUNvd0JRWURLMlZ3QXlFQQpYNDV4ZFdnajhoV3Zpd1FjVE5vTzJsRmd3OTdwMmlUTGZIeFpCNHdYNUNZd0JRWURLMlZ3QTBFQUtIaXRmWC94CnRRNVJsektBc2R6dWdQalpXUXJyMkg3eWxjZmU4UHdSWWx0RlNvV2hLWWQ2QkQzdlVVQ1RFTXV2azluODh2ZVYKRDVncUpyaVNiQnpiRGc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
wrong:
  set:
    ready: false
