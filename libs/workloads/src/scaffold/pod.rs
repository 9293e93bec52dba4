//! The pod of a new workload: its nodes, its chips and its program.

use slicegate_tpu::catalog;
use slicegate_tpu::keys::{
    ACCELERATOR, PLACEMENT_POLICY, RESERVATION_NAME, RESERVATION_PROJECT, SPOT, TOPOLOGY,
    TPU_RESOURCE,
};
use slicegate_tpu::shapes::Shape;

use super::order::Extras;
use super::yaml::{indent, scalar};

const PRINT_DEVICES: &str = "python -c 'import jax; print(jax.devices())'";
/// vLLM's own.
pub(super) const USUAL_PORT: u16 = 8000;
/// Loading a model and compiling it for TPUs can take this long.
pub(super) const START_SECONDS: u32 = 3600;

/// `container` is the lines of the one container, but for its name and its chips.
pub(super) fn spec(shape: &Shape, extras: &Extras, container: &str) -> String {
    let Shape { accelerator, topology, chips_per_pod, .. } = shape;
    let mut nodes =
        format!("nodeSelector:\n  {ACCELERATOR}: {accelerator}\n  {TOPOLOGY}: {topology}\n");
    if let Some((project, name)) = extras.reserved() {
        nodes += &format!("  {RESERVATION_NAME}: {}\n", scalar(name));
        nodes.extend(
            project.map(|project| format!("  {RESERVATION_PROJECT}: {}\n", scalar(project))),
        );
    }
    if shape.hosts() > 1 && catalog::find(accelerator).is_some_and(|it| it.needs_placement_policy) {
        nodes += "  # For GKE to create the node pool, also name your workload policy:\n";
        nodes += &format!("  # {PLACEMENT_POLICY}: …\n");
    }
    if extras.spot {
        nodes += &format!("  {SPOT}: \"true\"\n");
        nodes += &format!(
            "tolerations:\n  - key: {SPOT}\n    value: \"true\"\n    effect: NoSchedule\n"
        );
    }
    format!(
        "{nodes}containers:\n  - name: worker\n{}    resources:\n      limits:\n        {TPU_RESOURCE}: {chips_per_pod}\n",
        indent(container, 4)
    )
}

/// A container that shows its devices and `then` does more, unless the user has a program.
pub(super) fn jax(extras: &Extras, then: &str) -> String {
    program(extras, "python:3.12", || {
        format!("command: [sh, -c]\nargs:\n  - pip install 'jax[tpu]' && {PRINT_DEVICES}{then}\n")
    })
}

/// The pod of a model server, which is vLLM unless the user has a program.
pub(super) fn server(shape: &Shape, extras: &Extras) -> String {
    let port = extras.port.unwrap_or(USUAL_PORT);
    let program = program(extras, "vllm/vllm-tpu", || {
        let chips = shape.chips_per_pod;
        format!(
            "command: [vllm, serve, Qwen/Qwen3-4B, --port={port}, --tensor-parallel-size={chips}]\n"
        )
    });
    let container = format!(
        "{program}ports:
  - name: http
    containerPort: {port}
# The other probes wait for this one, which gives the model an hour to load and compile.
startupProbe:
  httpGet: {{path: /health, port: http}}
  periodSeconds: 10
  failureThreshold: {}
readinessProbe:
  httpGet: {{path: /health, port: http}}
  timeoutSeconds: 5
livenessProbe:
  httpGet: {{path: /health, port: http}}
  timeoutSeconds: 5
  failureThreshold: 12
volumeMounts:
  - name: shared-memory
    mountPath: /dev/shm
",
        START_SECONDS / 10
    );
    format!(
        "# Else a Service named vllm sets VLLM_PORT to an address, and vLLM crashes.
enableServiceLinks: false
{}volumes:
  - name: shared-memory
    emptyDir: {{medium: Memory}}
",
        spec(shape, extras, &container)
    )
}

/// The user's image and command. With neither, it is the `sample` that `usual_image` can run.
fn program(extras: &Extras, usual_image: &str, sample: impl Fn() -> String) -> String {
    let words = extras.command.iter().map(|word| format!("  - {}\n", scalar(word)));
    let command = match (&extras.image, extras.command.is_empty()) {
        (_, false) => format!("command:\n{}", words.collect::<String>()),
        (Some(_), true) => {
            "# It runs the image's own entrypoint, unless you add a command.\n".into()
        }
        (None, true) => sample(),
    };
    format!("image: {}\n{command}", scalar(extras.image.as_deref().unwrap_or(usual_image)))
}
