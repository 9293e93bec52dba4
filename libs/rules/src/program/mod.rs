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

use self::command::{Program, commands, words};

/// A script of which the rules say the same as of the container's commands, and that holds only
/// parsed values. Empty if they read nothing there.
pub fn program_digest(container: &Value) -> String {
    fn of<P: Program>(container: &Value, commands: &[Vec<String>]) -> Option<String> {
        P::in_container(container, commands).map(|program| program.to_string())
    }
    let all = commands(container);
    let installs = words(container).any(|word| word.contains(image_without_tpu::INSTALLS));
    let commands = [
        installs.then(|| image_without_tpu::INSTALLS.into()),
        of::<maxtext_mesh::MaxText>(container, &all),
        of::<sglang_parallelism::Sglang>(container, &all),
        of::<torchrun_nodes::Torchrun>(container, &all),
        of::<vllm_parallelism::Vllm>(container, &all),
    ];
    commands.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
