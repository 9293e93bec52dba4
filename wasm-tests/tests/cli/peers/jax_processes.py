"""Reads a list of environments from a file, and prints what JAX makes of each as its process."""

import json
import os
import sys

from jax._src.clusters import cloud_tpu_cluster

Cluster = cloud_tpu_cluster.GkeTpuCluster
# JAX would ask a metadata server for each variable that is unset, and DNS for the coordinator.
cloud_tpu_cluster.get_metadata = lambda key: ("", 404)
Cluster.wait_for_coordinator = classmethod(lambda *_: None)


def process(environment: dict[str, str]) -> list[object]:
    os.environ.clear()
    os.environ.update(environment)
    return [Cluster.get_process_id(), Cluster.get_process_count(), Cluster.get_coordinator_address(1, None)]


with open(sys.argv[1]) as file:
    print(json.dumps([process(each) for each in json.load(file)]))
