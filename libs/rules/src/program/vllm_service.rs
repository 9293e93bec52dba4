//! Kubernetes gives each pod a variable `NAME_PORT` for every Service, and vLLM reads `VLLM_PORT`.

use slicegate_kit::Code;
use slicegate_kit::context::Get;

use super::command::{has_variable, runs};
use super::vllm_parallelism::Vllm;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("vllm-service");
pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let mut exposed = runs::<Vllm>(subject).filter(|run| {
        run.template.pod.object()["spec"]["enableServiceLinks"] != false
            && !has_variable(run.container, "VLLM_PORT")
    });
    let Some(run) = exposed.next() else { return };
    let service =
        subject.around.context.get(&Get::new("v1", "Service", subject.around.namespace, "vllm"));
    let has_address =
        |spec: &serde_json::Value| spec["clusterIP"] != "None" && spec["type"] != "ExternalName";
    if service.is_ok_and(|it| it.is_some_and(|it| has_address(&it["spec"]))) {
        let path = run.template.pod.path.join("/spec/enableServiceLinks");
        let problem = format!(
            "{path} is not false, so the Service named vllm sets VLLM_PORT to a URI, on which vLLM crashes."
        );
        rulings.add(
            run.template.group,
            CODE.warning(&path, problem).with_fix("Set it to false, or rename the Service."),
        );
    }
}
