//! Where the program's words come from, and the two ways to wrap them.

use serde_json::json;

use crate::lab::{Lab, primary};

const ENDING: &str =
    "1>/var/log/katib/metrics.log 2>&1 && echo completed > /var/log/katib/$$$$.pid";

#[test]
fn joining_is_chosen_by_a_setting_and_the_annotation_overrides_it() {
    let joined = json!([format!("python fit.py --tag=a b {ENDING}")]);
    let mut lab = Lab::new();
    lab.settings = json!({"wrapping": "join"});
    let pod = lab.injected();
    assert_eq!(
        (&primary(&pod)["command"], &primary(&pod)["args"]),
        (&json!(["sh", "-c"]), &joined)
    );

    assert_eq!(primary(&lab.wrapping("argv").injected())["args"][2], "--tag=a b");
    assert_eq!(primary(&Lab::new().wrapping("join").injected())["args"], joined);
    Lab::new().wrapping("yes").assert_denied(r#"katib-wrapping"] is "yes". Write argv or join."#);
}

#[test]
fn joining_keeps_the_users_shell() {
    let pod = Lab::new().running(&["bash", "-c", "a && b\n"]).wrapping("join").injected();
    assert_eq!(primary(&pod)["command"], json!(["bash", "-c"]));
    assert_eq!(primary(&pod)["args"], json!([format!("a && b {ENDING}")]));
}

#[test]
fn without_a_command_the_denial_says_to_set_one() {
    let lab = Lab::new().running(&[]);
    lab.assert_denied(
        "spec.containers[0].command is not set, and the entrypoint of image \"fit:1\" is unknown. \
         Set command to the program to run",
    );
    assert!(!lab.reads().contains(&"image/fit:1".into()));
}

#[test]
fn args_replace_the_images_cmd_and_follow_its_entrypoint() {
    let mut lab = Lab::new().running(&[]);
    lab.settings = json!({"imageCommands": {"fit:1": {"entrypoint": ["run"], "cmd": ["default"]}}});
    assert_eq!(primary(&lab.injected())["args"], json!(["run", "default"]));
    lab.pod["spec"]["containers"][0]["args"] = json!(["given"]);
    assert_eq!(primary(&lab.injected())["args"], json!(["run", "given"]));
    lab.pod["spec"]["containers"][0]["command"] = json!(["own"]);
    assert_eq!(primary(&lab.injected())["args"], json!(["own", "given"]));
}

#[test]
fn the_most_exact_image_name_wins() {
    let mut lab = Lab::new().running(&[]);
    lab.settings = json!({"imageCommands": {
        "host:5000/fit": {"cmd": ["any"]},
        "host:5000/fit:2": {"cmd": ["two"]},
        "host": {"cmd": ["wrong"]},
    }});
    for (version, program) in [("", "any"), (":1", "any"), (":2", "two"), (":2@sha256:00", "two")] {
        lab.pod["spec"]["containers"][0]["image"] = json!(format!("host:5000/fit{version}"));
        assert_eq!(primary(&lab.injected())["args"], json!([program]), "{version}");
    }
    lab.pod["spec"]["containers"][0]["image"] = json!("host:5000/other");
    lab.assert_denied("is unknown");
}

#[test]
fn the_registry_is_asked_last_and_only_if_enabled() {
    let mut lab = Lab::new().running(&[]);
    lab.settings = json!({"imageLookup": true});
    lab.assert_denied(r#"command is not set, and image "fit:1" cannot be looked up: "#);

    lab.image_config = Some(json!({"Entrypoint": ["run"], "Cmd": ["$(HOME)"]}));
    assert_eq!(primary(&lab.injected())["args"], json!(["run", "$$(HOME)"]));

    lab.settings["imageCommands"] = json!({"fit": {"cmd": ["listed"]}});
    assert_eq!(primary(&lab.injected())["args"], json!(["listed"]));
}

#[test]
fn an_image_that_runs_nothing_is_denied() {
    let mut lab = Lab::new().running(&[]);
    lab.settings = json!({"imageLookup": true});
    lab.image_config = Some(json!({"Entrypoint": null}));
    lab.assert_denied("spec.containers[0].command and args come to [], which runs no program");
}

const LORA: &str = r#"{"r": 8, "bias": "none"}"#;
const TRAINING: &str = r#"{"output_dir": "it's here", "learning_rate": "1e-05"}"#;

/// The container of the SDK's `tune()` for a Hugging Face model.
fn tuning(image: &str) -> Lab {
    let mut lab = Lab::new();
    let args = json!([
        "--model_uri",
        "hf://bert",
        "--note",
        "'{kept}'",
        "--lora_config",
        format!("'{LORA}'"),
        "--training_parameters",
        format!("'{TRAINING}'"),
    ]);
    lab.pod["spec"]["containers"][0] = json!({"name": "fit", "image": image, "args": args});
    lab
}

#[test]
fn the_sdks_hugging_face_trial_runs_with_no_setting_and_gets_plain_json() {
    for image in [
        "kubeflow/trainer-huggingface",
        "mirror.example/kubeflow/training-v1/trainer-huggingface:v1",
    ] {
        assert_eq!(
            primary(&tuning(image).injected())["args"],
            json!([
                "torchrun",
                "hf_llm_training.py",
                "--model_uri",
                "hf://bert",
                "--note",
                "'{kept}'",
                "--lora_config",
                LORA,
                "--training_parameters",
                TRAINING,
            ])
        );
    }
    let mut own = tuning("notkubeflow/trainer-huggingface");
    own.assert_denied("is unknown");
    own.settings =
        json!({"imageCommands": {"notkubeflow/trainer-huggingface": {"entrypoint": ["run"]}}});
    assert_eq!(primary(&own.injected())["args"][6], LORA);
}

#[test]
fn the_sdks_quotes_go_from_a_worker_and_stay_for_a_joining_shell() {
    let mut worker = tuning("kubeflow/trainer-huggingface");
    worker.trial["spec"]["primaryPodLabels"] = json!({"role": "master"});
    assert_eq!(primary(&worker.without_collector("lacks the label"))["args"][5], LORA);

    let joined = tuning("kubeflow/trainer-huggingface").wrapping("join").injected();
    assert!(primary(&joined)["args"][0].as_str().unwrap().contains(&format!(" '{LORA}' ")));
}

#[test]
fn a_note_says_where_the_logs_go_and_what_avoids_that() {
    assert_eq!(
        Lab::new().admit().notes,
        "With the StdOut collector, the logs of container \"fit\" move to the sidecar: read them \
         with kubectl logs -c metrics-logger-and-collector. To keep them where they are, use the \
         collector File or Push in the Experiment."
    );
    assert_eq!(Lab::new().collecting("File", "/out/metrics").admit().notes, "");
}
