//! The container that the Katib SDK's `tune()` writes for a Hugging Face model.

use serde_json::Value;

use crate::settings::ImageCommand;

/// The ends of the trainer image's names, so that a mirror counts too.
const IMAGES: [&str; 2] =
    ["/kubeflow/trainer-huggingface", "/kubeflow/training-v1/trainer-huggingface"];
const JSON_FLAGS: [&str; 2] = ["--lora_config", "--training_parameters"];

/// The SDK sets no `command`. `repository` has no tag or digest.
pub fn image_command(repository: &str) -> Option<ImageCommand> {
    IMAGES.iter().any(|image| format!("/{repository}").ends_with(image)).then(|| ImageCommand {
        entrypoint: vec!["torchrun".into(), "hf_llm_training.py".into()],
        cmd: Vec::new(),
    })
}

/// The SDK puts its JSON in single quotes, for the shell that Katib's webhook joins the arguments
/// for. Where no shell reads them, the program would get the quotes, and they are not JSON.
pub fn unquote(args: &mut [Value]) {
    for index in 1..args.len() {
        let is_json = JSON_FLAGS.iter().any(|flag| args[index - 1] == *flag);
        let inner = args[index].as_str().and_then(|arg| arg.strip_prefix('\'')?.strip_suffix('\''));
        if let Some(json) = inner.filter(|json| is_json && json.starts_with('{')) {
            args[index] = json.into();
        }
    }
}
