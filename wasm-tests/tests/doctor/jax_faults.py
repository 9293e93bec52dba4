"""Writes the logs of a JAX job of four processes, in which process 2 fails in each of three ways.

Usage: jax_faults.py FOLDER. Each log is FOLDER/FAULT-ID.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

CULPRIT = 2


def work(port: str, worker: int, fault: str, dies: bool) -> None:
    import jax

    jax.distributed.initialize(
        f"127.0.0.1:{port}",
        num_processes=4,
        process_id=worker,
        coordinator_bind_address=f"127.0.0.1:{port}",
        cluster_detection_method="deactivate",
        initialization_timeout=20 if fault == "absent" else 120,
        heartbeat_timeout_seconds=5 if fault == "dies" else 120,
    )
    print("connected", flush=True)
    if dies:
        os._exit(3)
    time.sleep(120)


def run(folder: Path, fault: str, port: int) -> None:
    def start(worker: int, life: str) -> subprocess.Popen[bytes]:
        log = (folder / f"{fault}-{worker}").open("w")
        command = [sys.executable, __file__, str(port), str(worker), fault, life]
        return subprocess.Popen(command, stdout=log, stderr=log)

    peers = [start(worker, "lives") for worker in range(4) if worker != CULPRIT]
    if fault != "absent":
        start(CULPRIT, "dies").wait()
    second = start(CULPRIT, "lives") if fault == "restarts" else None
    for peer in peers:
        peer.wait()
    if second:
        second.kill()


if len(sys.argv) > 2:
    work(sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.argv[4] == "dies")
else:
    for port, fault in enumerate(["absent", "dies", "restarts"], 7001):
        run(Path(sys.argv[1]), fault, port)
