apiVersion: v2
name: slicegate
description: Admission policies and controllers for TPU and ML workloads
type: application
version: 0.1.0
appVersion: 0.1.0
# Webhooks have matchConditions from 1.28.
kubeVersion: ">=1.28.0-0"
keywords: [tpu, ray, kuberay, jobset, admission, webassembly]
