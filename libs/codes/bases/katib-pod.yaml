apiVersion: v1
kind: Pod
metadata:
  name: tune-a1-x7k2p
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tune-a1, uid: job}]
spec:
  containers:
    - {name: fit, image: "python:3.12", command: [python, fit.py]}
