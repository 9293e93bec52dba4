//! What the rules make of a program's arguments, however they are written.

use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_rules::{Surroundings, check, program_digest};

/// Two slices of four hosts.
fn messages(accelerator: &str, topology: &str, container: &Value) -> Vec<String> {
    let mut container = container.clone();
    container["resources"] = json!({"limits": {"google.com/tpu": 4}});
    let selector = json!({"cloud.google.com/gke-tpu-accelerator": accelerator, "cloud.google.com/gke-tpu-topology": topology});
    let template = json!({"spec": {"nodeSelector": selector, "containers": [container]}});
    let job = json!({"parallelism": 4, "completions": 4, "backoffLimit": 0, "template": template});
    let set = json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet",
        "metadata": {"name": "a", "annotations": {"alpha.jobset.sigs.k8s.io/exclusive-topology": "a/b"}},
        "spec": {"replicatedJobs": [{"name": "w", "replicas": 2, "template": {"spec": job}}]},
    });
    let context = MemoryContext::default();
    let rulings = check(&set, &Surroundings::new("ml", &context)).into_vec();
    rulings.into_iter().map(|it| it.finding.problem).collect()
}

#[test]
fn a_script_and_its_digest_give_the_finding_or_none() {
    let train = "python3 -m MaxText.train MaxText/configs/base.yml run_name=$NAME";
    let sglang = "python3 -m sgl_jax.launch_server";
    for (script, text) in [
        (format!("{train} ici_fsdp_parallelism=16 dcn_data_parallelism=2 2>&1 | tee log"), ""),
        (
            format!("cd /a && {train} \\\n  ici_fsdp_parallelism=8 > log"),
            "multiply to 8, and a slice has 16 devices",
        ),
        (format!("{train} ici_tensor_parallelism=4"), ""),
        (format!("{train} ici_tensor_parallelism=3"), "no whole number for the -1"),
        (format!("{train} ici_data_parallelism=-1"), "2 of the ici_* values are -1"),
        (format!("{train} dcn_data_parallelism=4"), "multiply to 4, and there are 2 slices"),
        (format!("{train} ici_fsdp_parallelism=8 ici_tensor_parallelism=$TP"), ""),
        (format!("{train} ici_fsdp_parallelism=8 $MORE"), ""),
        (format!("{train} ici_fsdp_parallelism=8 ici_sequence_parallelism=2"), ""),
        (format!("TPU_VISIBLE_CHIPS=0 {train} ici_fsdp_parallelism=1"), ""),
        (format!("# {train} ici_fsdp_parallelism=8\necho {train} ici_fsdp_parallelism=8"), ""),
        ("python3 -m MaxText.train own.yml ici_fsdp_parallelism=8".into(), ""),
        (
            "vllm serve $MODEL --port $PORT --tensor_parallel_size 32".into(),
            "needs 32 devices, and it has 16",
        ),
        ("bash -c 'vllm serve a -tp 8 -dp=4'".into(), "32 devices (8 × 1 × 4)"),
        ("python3 -m vllm.entrypoints.openai.api_server -tp 8 -pp 2".into(), "a host has 4"),
        ("vllm serve a -tp 8".into(), ""),
        ("vllm serve a -tp 32 --config a.yaml".into(), ""),
        ("vllm serve a -tp=32 $MORE".into(), ""),
        ("if big; then vllm serve a -tp 32; else vllm serve a -tp 4; fi".into(), ""),
        (format!("{sglang} --tp 16 --nnodes 4 --dist-init-addr $LEADER:1"), ""),
        (format!("{sglang} --tp 16 --nnodes 4"), "no --dist-init-addr"),
        (format!("{sglang} --tp 16 --nnodes 4 --dp-size 3"), "does not divide"),
        (format!("{sglang} --tp 16"), "--nnodes is 1, and a slice has 4 hosts"),
        ("torchrun --nnodes 9:16 train.py".into(), "wait for 9 nodes, and only 8 pods"),
        ("torchrun --nnodes=8 train.py --nnodes=99".into(), ""),
    ] {
        let container = json!({"command": ["bash", "-c"], "args": [script]});
        let found = messages("tpu-v6e-slice", "4x4", &container);
        assert!(
            found.len() == usize::from(!text.is_empty()) && found.concat().contains(text),
            "{script}: {found:?}"
        );
        let digest = json!({"args": [program_digest(&container)]});
        assert_eq!(messages("tpu-v6e-slice", "4x4", &digest), found, "{script}");
        assert_eq!(program_digest(&digest), digest["args"][0]);
    }
}

#[test]
fn a_chip_of_tpu7x_is_two_devices() {
    let container = json!({"command": ["vllm", "serve", "a", "--tensor-parallel-size", "32"]});
    assert_eq!(messages("tpu7x", "2x2x4", &container), [""; 0]);
    assert!(messages("tpu-v5p-slice", "2x2x4", &container)[0].contains("it has 16 devices"));
}
