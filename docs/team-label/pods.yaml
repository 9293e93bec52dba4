apiVersion: v1
kind: Namespace
metadata: {name: vision, labels: {team: perception}}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: vision}
spec: {containers: [{name: main, image: trainer}]}
---
apiVersion: v1
kind: Pod
metadata: {name: stray, namespace: default}
spec: {containers: [{name: main, image: trainer}]}
