//! What the program in the containers expects of its slices. These rest on other people's programs, so
//! they never deny.

pub mod bucket_sidecar;
mod command;
pub mod image_without_tpu;
pub mod jax_platforms;
pub mod maxtext_mesh;
pub mod pathways_arguments;
pub mod sglang_parallelism;
pub mod torchrun_nodes;
pub mod vllm_parallelism;
pub mod vllm_service;

use serde_json::Value;

use self::command::{Program, words};

/// A script of which the rules say the same as of the container's commands, and that holds only
/// parsed values. Empty if they read nothing there.
pub fn program_digest(container: &Value) -> String {
    fn of<P: Program>(container: &Value) -> Option<String> {
        P::in_container(container).map(|program| program.to_string())
    }
    let installs = words(container).any(|word| word.contains(image_without_tpu::INSTALLS));
    let commands = [
        installs.then(|| image_without_tpu::INSTALLS.into()),
        of::<maxtext_mesh::MaxText>(container),
        of::<sglang_parallelism::Sglang>(container),
        of::<torchrun_nodes::Torchrun>(container),
        of::<vllm_parallelism::Vllm>(container),
    ];
    commands.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
