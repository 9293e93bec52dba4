summary: The Service of the pods' subdomain does not give the hosts their names.
meaning: |
  Workers find each other as `<hostname>.<subdomain>`. Those names exist only if a headless Service
  of that name selects the pods, and publishes them before they are ready. JobSet and
  LeaderWorkerSet make that Service, unless another has its name.
base: job
wrong:
  set: {Service.clusterIP: null}
