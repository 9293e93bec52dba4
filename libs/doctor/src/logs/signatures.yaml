# What doctor looks for in a log. `*` stands for any text. Of several entries that match a line, the first counts.
# A source is a file or an issue on GitHub. The classes and the fixes are model-labelled.
- texts: ["Expected * worker addresses, got "]
  class: cause
  meaning: its list of hosts does not fit the topology
  fix: Give TPU_WORKER_HOSTNAMES and TPU_PROCESS_ADDRESSES one entry for each host, or leave them to the webhook.
  source: Lightning-AI/pytorch-lightning#20244
- texts: [unexpected worker hostname]
  class: cause
  meaning: TPU_WORKER_HOSTNAMES is unset or malformed
  fix: Set it to the hostnames of the slice, with commas between them and no ports.
  source: ARahim3/kaggle-tpu-lab#6
- texts: [TPU is already in use by process with pid, "Couldn't open iommu group"]
  class: cause
  meaning: another process holds the chips
  fix: Let only one process of the pod open the TPU. If there is no other, have the node repaired.
  source: AI-Hypercomputer/kithara ray/README.md; marin-community/marin lib/iris/src/iris/cluster/worker/tpu_health.py
- texts: ["observed errors are: [*Hardware", "observed errors are: [*Network", "observed errors are: [*Power"]
  class: cause
  meaning: the hardware reports a physical fault
  fix: Run it again. If the same node fails again, cordon that node and report it.
  source: openxla/xla docs/errors/error_0200.md
- texts: [launch group with a different launch id]
  class: cause
  meaning: the hosts run different programs
  fix: Give all hosts the same image and flags, and let each take the same path through the code.
  source: openxla/xla docs/errors/error_0200.md
- texts: [Ran out of memory in memory space hbm, "Hbm usage *, exceeding available bytes"]
  class: cause
  meaning: the program does not fit in the chips' memory
  fix: Use a smaller batch, or shard over more chips.
  source: openxla/xla docs/errors/error_1000.md
- texts: ["Attempting to allocate * That was not possible"]
  class: cause
  meaning: the chips' memory ran out while the program ran
  fix: Use a smaller batch, or shard over more chips.
  source: openxla/xla docs/errors/error_0100.md
- texts: [TPU-enabled jaxlib or libtpu is not installed, Defaulting to PJRT_DEVICE=CPU]
  class: lasting
  only: with-chips
  meaning: the program runs on the CPU, and its chips are idle
  fix: Install libtpu in the image, as with jax[tpu] or torch_xla[tpu].
  source: jax-ml/jax jax/_src/xla_bridge.py; pytorch/xla torch_xla/runtime.py
- texts: [Failed to recognize coordinator address]
  class: cause
  only: while-first-runs
  meaning: the name of worker 0 does not resolve
  fix: Give the pods a subdomain, and a headless Service of that name that selects them.
  source: jax-ml/jax jax/_src/clusters/cloud_tpu_cluster.py
- texts: [initialize() must be called before any JAX calls]
  class: cause
  meaning: the program used JAX before it joined its peers
  fix: Call jax.distributed.initialize() first, before any import that touches a device.
  source: jax-ml/jax jax/_src/distributed.py
- texts: ["does not match the product of the * parallelism", Unspecified value unable to be determined]
  class: cause
  meaning: MaxText's mesh does not fit the devices
  fix: Make the ici_* values multiply to the devices of a slice, and the dcn_* values to the number of slices.
  source: AI-Hypercomputer/maxtext utils/max_utils.py, in 0.2.7
- texts: ["MAXTEXT CONFIG ERROR:"]
  class: cause
  meaning: MaxText refuses a setting
  fix: Change the setting that it names.
  source: AI-Hypercomputer/maxtext configs/pyconfig.py, in 0.2.7
- texts: ["Insufficient devices for * mesh: found"]
  class: cause
  meaning: vLLM's parallelism needs more devices than it has
  fix: Lower --tensor-parallel-size or --data-parallel-size, or use a larger slice.
  source: vllm-project/tpu-inference runner/tpu_runner.py, in 0.32.0
- texts: ["VLLM_PORT * appears to be a URI"]
  class: cause
  meaning: a Service named vllm has set VLLM_PORT
  fix: "Rename the Service, or give the pod enableServiceLinks: false."
  source: vllm-project/vllm#34199
- texts: [Failed to infer device type]
  class: cause
  meaning: this vLLM finds no accelerator
  fix: Use the image vllm/vllm-tpu.
  source: vllm-project/vllm#14200
- texts: ["KeyboardInterrupt: terminated"]
  class: cause
  only: with-failed-probe
  meaning: a probe ended vLLM while it was loading
  fix: Add a startupProbe, with a failureThreshold that allows for the whole load.
  source: vllm-project/vllm docs/deployment/k8s.md
- texts: [Cannot access gated repo, trying to access a gated repo]
  class: cause
  meaning: Hugging Face refuses the model
  fix: Ask for access to the model, and give the pod a token of that account in HF_TOKEN.
  source: huggingface/optimum-neuron#535; skypilot-org/skypilot#2634
- texts: [killed due to the node running low on memory]
  class: cause
  meaning: Ray ran out of the host's memory
  fix: Raise the container's memory limit, or run fewer tasks at once.
  source: OpenRLHF/OpenRLHF#936
- texts: [No available node types can fulfill resource request]
  class: cause
  meaning: no worker group offers what a task asks of Ray
  fix: Ask for what a group has, or add such a group.
  source: ray-project/ray#25218
- texts: [insufficient shared memory (shm)]
  class: cause
  meaning: /dev/shm is too small
  fix: "Mount an emptyDir with medium: Memory at /dev/shm."
  source: pytorch/pytorch#16979
- texts: [Transport endpoint is not connected]
  class: cause
  only: with-bucket
  meaning: the sidecar that mounts the bucket has died, most often for lack of memory
  fix: Raise the pod annotation gke-gcsfuse/memory-limit, and submit it anew.
  source: GoogleCloudPlatform/gcs-fuse-csi-driver docs/troubleshooting.md

- texts: [connect with a different incarnation]
  class: symptom
  meaning: one worker started again alone
  fix: Read that worker's previous log. Only a restart of all workers lets them meet again.
  source: strings in jaxlib 0.10.2
- texts: [stopped sending heartbeats, Barrier timed out, JAX distributed service detected fatal errors]
  class: symptom
  meaning: a peer died, or did not come
  fix: Read that worker's log and events.
  source: strings in jaxlib 0.10.2
- texts: [":8471 missed * health checks", SLICE_FAILURE_]
  class: symptom
  meaning: a worker of the slice failed
  fix: Read that worker's log, and look at its node.
  source: AI-Hypercomputer/maxtext benchmarks/maxtest/getting_started.md
- texts: [Megascale detects a hang]
  class: symptom
  also: [likely caused by, Potential culprit workers]
  meaning: the slices of a multislice job wait for each other
  fix: Read the logs of the workers that it suspects.
  source: AI-Hypercomputer/maxtext docs/guides/monitoring_and_debugging/megascale_hang_playbook.md
- texts: [Connection to IFRT proxy server was terminated, Unable to establish connection to ifrt_proxy server]
  class: symptom
  meaning: the Pathways proxy is gone, or out of reach
  fix: Read the proxy's log, and see that JAX_BACKEND_TARGET names it.
  source: strings in jaxlib 0.10.2
- texts: [Failed to establish SliceBuilder grpc channel to]
  class: waiting
  meaning: a peer is absent, or out of reach
  fix: See that the peer's program runs, that its name resolves, and that port 8471 is open.
  source: tails-mpt/SpecJAX docs/hardware/glm5-v4-32-analysis.md
- texts: [RendezvousConnectionError]
  class: waiting
  meaning: torchrun cannot reach its endpoint
  fix: See that the endpoint's pod runs, and that its name resolves.
  source: pytorch/pytorch#107021
- texts: [Failed to get global TPU topology]
  class: symptom
  meaning: the TPU runtime did not start
  fix: See that every peer runs, and check the TPU_* variables.
  source: marin-community/marin#3737
- texts: [TPU backend initialization is taking more than]
  class: waiting
  only: at-the-end
  meaning: the TPU runtime still waits for its peers
  fix: See that the program runs on every host of the slice, and that they can reach each other.
  source: jax-ml/jax jax/_src/xla_bridge.py
