summary: Nothing gives the hosts of a slice their IDs and peers.
meaning: |
  GKE sets TPU_WORKER_ID and TPU_WORKER_HOSTNAMES only in an Indexed Job whose pods have a
  subdomain, and only for chips that are asked for as `google.com/tpu`. In a StatefulSet, a
  Deployment or a Pod, the template must set them. Without them the workers never find each other.
base: job
wrong:
  set: {subdomain: null}
