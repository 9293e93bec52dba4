use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use serde_json::{Value, json};
use slicegate::admission::{AdmissionRequest, Outcome, Policy, PolicyOptions};
use slicegate::context::{ContextSource, FileContext};
use slicegate::engine::{Engine, EngineOptions, Module, ResourceKind};

use crate::{Answer, untimed};

pub fn engine() -> &'static Engine {
    static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
        Engine::new(EngineOptions { slots: 16, ..EngineOptions::default() }).expect("an engine")
    });
    &ENGINE
}

/// Compiled once for all tests of a binary.
pub fn builtin_module(name: &str) -> Module {
    static MODULES: LazyLock<Mutex<HashMap<String, Module>>> = LazyLock::new(Mutex::default);
    let load = || {
        engine().load(slicegate::builtin::find(name).expect("a built-in").wasm).expect("a module")
    };
    MODULES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(name.into())
        .or_insert_with(load)
        .clone()
}

/// A built-in policy under test, with its settings and the objects that exist.
#[derive(Clone)]
pub struct Subject {
    name: String,
    options: PolicyOptions,
    context: Vec<Value>,
}

impl Subject {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), options: PolicyOptions::default(), context: Vec::new() }
    }

    pub fn settings(mut self, settings: Value) -> Self {
        self.options.settings = settings;
        self
    }

    pub fn context(mut self, objects: impl IntoIterator<Item = Value>) -> Self {
        self.context.extend(objects);
        self
    }

    /// Lets the policy read only these pairs of `apiVersion` and kind.
    pub fn may_read(mut self, kinds: &[(&str, &str)]) -> Self {
        let kinds = kinds.iter().map(|(api_version, kind)| ResourceKind::new(api_version, kind));
        self.options.context_aware_resources = Some(kinds.collect());
        self
    }

    /// Why the module refuses its settings.
    #[track_caller]
    pub fn settings_error(&self) -> String {
        let policy = self.load(builtin_module(&self.name), self.files());
        format!("{:#}", policy.err().expect("the settings are refused"))
    }

    /// The policy, reading from a source of the test's own.
    pub fn policy(&self, source: Arc<dyn ContextSource>) -> Policy {
        self.load(builtin_module(&self.name), source).expect("valid settings")
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Answer {
        self.admit(&AdmissionRequest::create(object, "default").expect("a request"))
    }

    #[track_caller]
    pub fn update(&self, old_object: &Value, object: &Value) -> Answer {
        let mut request =
            json!(AdmissionRequest::create(object, "default").expect("a request").as_json());
        request["operation"] = "UPDATE".into();
        request["oldObject"] = old_object.clone();
        self.review(&json!({"request": request}))
    }

    #[track_caller]
    pub fn review(&self, review: &Value) -> Answer {
        self.admit(&AdmissionRequest::from_review(review.to_string().as_bytes()).expect("a review"))
    }

    /// Runs the module as Kubewarden would call it.
    pub fn create_as_kubewarden(&self, object: &Value) -> Answer {
        let module = builtin_module(&self.name).without_extensions();
        self.evaluate(module, &AdmissionRequest::create(object, "default").expect("a request"))
    }

    /// Runs both of the module's entry points, which must agree: that shows that the patch makes
    /// the mutated object, and that the policy names all the fields that it reads.
    #[track_caller]
    fn admit(&self, request: &AdmissionRequest) -> Answer {
        let answer = self.evaluate(builtin_module(&self.name), request);
        let portable = self.portable();
        let module = builtin_module(&self.name);
        let [extended, plain] = [module.clone(), module.without_extensions()]
            .map(|module| portable.evaluate(module, request));
        assert_eq!(summary(&extended), summary(&plain), "the two entry points disagree");
        portable.record(request, &plain);
        answer
    }

    /// With the settings that work in every host.
    fn portable(&self) -> Self {
        let mut portable = self.clone();
        if self.name == "tpu-pod" {
            portable.options.settings["lookup"] = "fence".into();
        }
        portable
    }

    fn files(&self) -> Arc<FileContext> {
        let files = FileContext::default();
        self.context.iter().for_each(|object| files.insert(object.clone(), "default"));
        Arc::new(files)
    }

    fn load(&self, module: Module, source: Arc<dyn ContextSource>) -> anyhow::Result<Policy> {
        untimed(Policy::new(&self.name, module, self.options.clone(), source))
    }

    fn evaluate(&self, module: Module, request: &AdmissionRequest) -> Answer {
        let policy = self.load(module, self.files()).expect("valid settings");
        Answer::new(request, &Outcome { verdicts: vec![untimed(policy.evaluate(request))] })
    }

    /// Keeps the case in the folder `SLICEGATE_RECORD_REVIEWS`, to be replayed in other hosts.
    fn record(&self, request: &AdmissionRequest, answer: &Answer) {
        let Some(folder) = std::env::var_os("SLICEGATE_RECORD_REVIEWS").map(PathBuf::from) else {
            return;
        };
        let case = json!({
            "policy": self.name,
            "settings": self.options.settings,
            "contextAwareResources": self.options.context_aware_resources,
            "context": self.context,
            "review": {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request.as_json()},
            "outcome": summary(answer),
        });
        let mut hash = DefaultHasher::new();
        case.hash(&mut hash);
        std::fs::create_dir_all(&folder).expect("a folder for the records");
        let file = folder.join(format!("{}-{:016x}.json", self.name, hash.finish()));
        std::fs::write(file, case.to_string()).expect("the record is written");
    }
}

fn summary(answer: &Answer) -> Value {
    let Answer { allowed, public: (message, warnings), object, .. } = answer;
    json!({"allowed": allowed, "message": message, "warnings": warnings, "object": object})
}
