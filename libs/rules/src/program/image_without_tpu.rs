//! Some images are built for other hardware.

use slicegate_kit::Code;

use super::command::{container, words};
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("image-without-tpu");
pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

const IMAGES: [(&str, &str); 3] = [
    ("vllm/vllm-openai", "NVIDIA's GPUs"),
    ("rocm/vllm", "AMD's GPUs"),
    ("vllm-cpu-release-repo", "CPUs"),
];
/// A script can add what the image lacks.
pub const INSTALLS: &str = "pip install";

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template in &subject.templates {
        for (container, path) in template.pod.containers.iter().map(|it| container(template, it)) {
            let image = container["image"].as_str().unwrap_or_default();
            let is_it = |name: &str| {
                let rest = image
                    .split_once(name)
                    .filter(|(before, _)| before.is_empty() || before.ends_with('/'));
                rest.is_some_and(|(_, rest)| {
                    rest.is_empty() || rest.starts_with([':', '@']) && !rest.contains("tpu")
                })
            };
            let known = IMAGES.iter().find(|(name, _)| is_it(name));
            if let Some((name, hardware)) =
                known.filter(|_| !words(container).any(|it| it.contains(INSTALLS)))
            {
                let path = path.key("image");
                let problem = format!(
                    "{path} is {name}, which is built for {hardware} and has no TPU support."
                );
                rulings.add(
                    template.group,
                    CODE.warning(&path, problem).with_fix("Use vllm/vllm-tpu."),
                );
            }
        }
    }
}
