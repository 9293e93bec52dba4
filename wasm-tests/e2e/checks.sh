# shellcheck shell=bash disable=SC2154 # The scenario sets the variables.
# What the scenario asserts.

in_jobs() {
    kubectl --namespace "$jobs" "$@"
}

# Whether a command prints exactly this.
prints() {
    local actual
    actual=$("${@:2}") || return
    [[ $actual == "$1" ]] || { echo "expected '$1', and got '$actual'" && false; }
}

# Whether an object, after an edit by sed, is denied with these words.
is_denied() {
    local said
    ! said=$(sed "$2" "$e2e/objects/$1.yaml" | in_jobs create --dry-run=server -f - 2>&1) || return
    echo "$said"
    [[ $said == *"denied the request"*"$3"* ]]
}

check_denials() {
    eventually "ray-topology denies" \
        is_denied ray-cluster 's/numOfHosts: 4/numOfHosts: 3/' "numOfHosts is 3"
    eventually "workload-topology denies" \
        is_denied jobset 's/parallelism: 2/parallelism: 1/' "parallelism is 1"
}

location_hint_is() {
    local selector='{.spec.template.spec.nodeSelector.cloud\.google\.com/gke-location-hint}'
    prints "$1" in_jobs create --dry-run=server -f "$e2e/objects/job.yaml" -o "jsonpath=$selector"
}

bound_to_mock_nodes() {
    in_jobs get pods -l job-name=train-workers-0 -o 'jsonpath={.items[*].spec.nodeName}' |
        grep -oE 'mock-train-\S+' | sort -u | wc -l
}

check_provisioner() {
    in_jobs create -f "$e2e/objects/jobset.yaml" -f "$e2e/objects/job.yaml" >/dev/null
    eventually "the Job's pods are on a new pool" prints 2 bound_to_mock_nodes
    in_jobs delete -f "$e2e/objects/jobset.yaml" -f "$e2e/objects/job.yaml" >/dev/null
    eventually "the pool is gone" prints '' kubectl get nodes -l slicegate.io/mock-pool -o name
}

check_task_group() {
    local gates=(in_jobs get pod party -o 'jsonpath={.spec.schedulingGates[*].name}')
    in_jobs create -f "$e2e/objects/party.yaml" >/dev/null
    prints slicegate.io/task-group "${gates[@]}" || fail "the policy did not hold the pod"
    kubectl create -f "$e2e/objects/task-group.yaml" >/dev/null
    eventually "the controller lets the pod go" prints '' "${gates[@]}"
}

check_policies() {
    check_denials
    say "a wrong RayCluster and a wrong JobSet are denied"
    check_provisioner
    say "a Job got its key and a node pool, and the pool went with the JobSet"
    check_task_group
    say "a task group's pod was held, and let go"
}

# Creates one slice after another, a pod at a time as KubeRay does, and never tries again.
start_load() {
    local owner
    owner=$(in_jobs create -f "$e2e/objects/ray-cluster.yaml" -o 'jsonpath={.metadata.uid}')
    sed "s/OWNER/$owner/" "$e2e"/objects/worker.yaml{,,,} >"$scratch/slice.yaml"
    touch "$scratch/admitted" "$scratch/refused"
    until [[ -e $scratch/stop ]]; do
        in_jobs create --validate=false -f "$scratch/slice.yaml" -o name \
            >>"$scratch/admitted" 2>"$scratch/said" || cat "$scratch/said" >>"$scratch/refused"
        sleep 1
    done &
    load=$! counted=0
}

stop_load() {
    touch "$scratch/stop"
    wait "$load"
    check_load "the load has ended" 0
}

# Waits until the old pods have gone too, since that is when calls are lost.
check_load() {
    eventually "the old pods are gone" prints '' kubectl -n "$system" get pods \
        -o 'jsonpath={.items[*].metadata.deletionTimestamp}'
    local before=$counted
    counted=$(wc -l <"$scratch/admitted")
    [[ ! -s $scratch/refused ]] || fail "$1, and pods were refused: $(head "$scratch/refused")"
    ((counted - before >= ${2-1})) || fail "$1, and no pod was admitted meanwhile"
    say "$1: $((counted - before)) pods admitted meanwhile, none refused"
}

slots() {
    local variable='.spec.containers[0].env[?(@.name=="%s")].value' format
    # shellcheck disable=SC2059 # The format is ours.
    printf -v format "{range .items[*]}{$variable} {$variable}{\"\\\\n\"}{end}" TPU_NAME TPU_WORKER_ID
    in_jobs get pods -l ray.io/cluster=ray -o "jsonpath=$format" | sort -V
}

check_slices() {
    local pod
    for ((pod = 0; pod < counted; pod++)); do
        echo "tpu-$((pod / 4)) $((pod % 4))"
    done >"$scratch/slots"
    slots | diff "$scratch/slots" - || fail "the slices have gaps or twins"
    say "$((counted / 4)) slices are whole"
}

check_pods() {
    local restarts logs
    restarts=$(kubectl -n "$system" get pods -o 'jsonpath={..restartCount}')
    [[ $restarts == '0 0 0 0' ]] || fail "the four containers have restarted $restarts times"
    logs=$(kubectl -n "$system" logs -l app.kubernetes.io/name=slicegate --tail=-1)
    [[ $logs == *'"policy":"tpu-pod"'* ]] || fail "the webhook logs no decision"
    ! grep -i forbidden <<<"$logs" || fail "a role lacks a right"
}

check_nothing_is_left() {
    local kinds=all,clusterroles,clusterrolebindings,configmaps,networkpolicies,pdb,secrets
    kinds+=,mutatingwebhookconfigurations,validatingwebhookconfigurations
    eventually "the release's objects are gone" prints '' \
        kubectl -n "$system" get $kinds -l app.kubernetes.io/instance=slicegate-e2e -o name
    slots | diff "$scratch/slots" - || fail "the pods have lost their slots"
    eventually "pods are admitted without the webhook" \
        in_jobs create --dry-run=server -f "$scratch/slice.yaml"
}
