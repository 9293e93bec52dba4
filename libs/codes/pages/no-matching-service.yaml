summary: The hostnames of the slice's pods do not resolve.
meaning: |
  They resolve only through a headless Service that has the name of the pods' subdomain and selects
  them. The pods need no restart once it is right.
command: doctor
base:
  - running-slice
  - apiVersion: v1
    kind: Service
    metadata: {name: train-headless}
    spec: {clusterIP: None, selector: {ray.io/cluster: train}}
wrong:
  set:
    selector: {ray.io/cluster: other}
