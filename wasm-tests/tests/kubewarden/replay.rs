//! The reviews that the module tests recorded, with our host's outcome, in Kubewarden's two hosts.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use slicegate::builtin;
use slicegate::engine::{Description, ResourceKind};
use slicegate_harness::{Kubewarden, Process};

use crate::fake_api::FakeApi;

/// policy-server refuses a larger request. That is a limit of the host, and no verdict.
const BODY_LIMIT: usize = 2 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    #[serde(skip)]
    name: String,
    policy: String,
    settings: Value,
    context_aware_resources: Option<Vec<ResourceKind>>,
    context: Vec<Value>,
    review: Value,
    outcome: Value,
}

#[test]
#[ignore = "needs SLICEGATE_PEER_KWCTL and SLICEGATE_RECORD_REVIEWS: see docs/kubewarden.md"]
fn peer_kwctl_agrees_with_our_host() {
    replay(|kubewarden, api, cases| {
        let answer = |case: &Case| {
            api.hold(&case.context);
            let spec = json!({
                "module": kubewarden.module(&case.policy),
                "settings": case.settings(),
                "contextAwareResources": case.readable(),
                "mutating": description(&case.policy).metadata.mutating,
                "rules": [],
            });
            let policy = json!({
                "apiVersion": "policies.kubewarden.io/v1",
                "kind": "ClusterAdmissionPolicy",
                "metadata": {"name": case.policy},
                "spec": spec,
            });
            kubewarden.files.write("policy.yaml", policy.to_string());
            kubewarden.files.write("review.json", case.review.to_string());
            let mut kwctl = kubewarden.command("KWCTL", &["run"], &api.kubeconfig);
            kwctl.args(["--allow-context-aware", "-r", "review.json", "policy.yaml"]);
            // kwctl has no time limit, and `wait` has one.
            let kwctl = Process::spawn(&mut kwctl);
            assert!(kwctl.wait().success(), "{}: {}", case.name, kwctl.log());
            kwctl.log_lines().iter().rev().find_map(|line| line.parse().ok())
        };
        cases.iter().map(answer).collect()
    });
}

#[test]
#[ignore = "needs SLICEGATE_PEER_POLICY_SERVER and SLICEGATE_RECORD_REVIEWS: see docs/kubewarden.md"]
fn peer_policy_server_agrees_with_our_host() {
    replay(|kubewarden, api, cases| {
        let mut policies = json!({});
        for case in cases {
            policies[case.deployment()] = kubewarden.entry(&case.policy, &case.settings());
            policies[case.deployment()]["contextAwareResources"] = json!(case.readable());
        }
        let server = kubewarden.start_server(&policies, &api.kubeconfig);
        let answer = |case: &Case| {
            api.hold(&case.context);
            let reply = server.http.post_json(&server.url(&case.deployment()), &case.review);
            reply
                .ok()
                .filter(|reply| reply.status == 200)
                .map(|reply| reply.json()["response"].take())
        };
        cases.iter().map(answer).collect()
    });
}

/// Calls `host` for each group of cases that can share a process.
fn replay(host: impl Fn(&Kubewarden, &FakeApi, &[Case]) -> Vec<Option<Value>>) {
    let kubewarden = Kubewarden::new();
    let (mut agreed, mut disagreed) = (BTreeMap::<String, usize>::new(), Vec::new());
    for ((policy, _), cases) in recorded() {
        let kinds = cases.iter().flat_map(Case::readable).collect();
        let api = FakeApi::start(kinds);
        for (case, response) in cases.iter().zip(host(&kubewarden, &api, &cases)) {
            let outcome = response.map_or(Value::Null, |response| case.outcome_of(&response));
            match json_patch::diff(&case.outcome, &outcome) {
                same if same.is_empty() => *agreed.entry(policy.clone()).or_default() += 1,
                near if near.iter().all(|edit| is_rounding(&case.outcome, &json!(edit))) => {
                    *agreed.entry(format!("{policy}, but for rounding")).or_default() += 1;
                }
                difference => {
                    disagreed.push(format!("{}: {:.600}", case.name, difference.to_string()))
                }
            }
        }
    }
    println!("agreed: {agreed:?}");
    assert!(disagreed.is_empty(), "{} disagree:\n{}", disagreed.len(), disagreed.join("\n"));
    for builtin in builtin::all() {
        assert!(agreed.contains_key(builtin.name), "no review of {} was recorded", builtin.name);
    }
}

/// Kubewarden's JSON parser can miss a float by its last digit, and its patch then holds that.
fn is_rounding(ours: &Value, edit: &Value) -> bool {
    let ours = edit["path"].as_str().and_then(|path| ours.pointer(path)).filter(|n| n.is_f64());
    let both = ours.and_then(Value::as_f64).zip(edit["value"].as_f64());
    both.is_some_and(|(ours, theirs)| ours.to_bits().abs_diff(theirs.to_bits()) <= 4)
}

fn recorded() -> BTreeMap<(String, String), Vec<Case>> {
    let folder = env::var_os("SLICEGATE_RECORD_REVIEWS").expect("SLICEGATE_RECORD_REVIEWS is set");
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for entry in fs::read_dir(folder).expect("the module tests have run with the variable set") {
        let path = entry.unwrap().path();
        let mut case: Case = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        case.name = path.file_stem().unwrap().to_string_lossy().into();
        if case.review.to_string().len() > BODY_LIMIT {
            println!("{} is exempt, for its size", case.name);
            continue;
        }
        // Kubewarden never forgets what it has listed, so such a policy needs a process per context.
        let lists = json!(description(&case.policy).metadata.other).to_string().contains("/list_");
        // It keeps a cached get for a minute, and queues and classes are read so.
        let is_kept = |it: &Value| it["kind"] == "LocalQueue" || it["kind"] == "ComputeClass";
        let is_kept = case.context.iter().any(is_kept);
        let context =
            if lists || is_kept { json!(case.context).to_string() } else { String::new() };
        groups.entry((case.policy.clone(), context)).or_default().push(case);
    }
    groups
}

fn description(policy: &str) -> Description {
    Description::read(builtin::find(policy).expect("a built-in").wasm).unwrap()
}

impl Case {
    /// One name for all cases that need the same entry in `policies.yml`.
    fn deployment(&self) -> String {
        let mut hash = DefaultHasher::new();
        (&self.settings, &self.context_aware_resources).hash(&mut hash);
        format!("case-{:x}", hash.finish())
    }

    fn settings(&self) -> Value {
        if self.settings.is_null() { json!({}) } else { self.settings.clone() }
    }

    fn readable(&self) -> Vec<ResourceKind> {
        let declared = || description(&self.policy).metadata.context_aware_resources;
        self.context_aware_resources.clone().unwrap_or_else(declared)
    }

    /// An AdmissionResponse in the form of the recorded outcome.
    fn outcome_of(&self, response: &Value) -> Value {
        let mut object = self.review["request"]["object"].clone();
        if let Some(patch) = response["patch"].as_str() {
            let patch = BASE64_STANDARD.decode(patch).unwrap();
            let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
        }
        json!({
            "allowed": response["allowed"],
            "message": response["status"]["message"],
            "warnings": response["warnings"].as_array().cloned().unwrap_or_default(),
            "object": object,
        })
    }
}
