//! Puts the primary container's program under a shell that marks its end.

use slicegate_kit::{Context, Finding};

use crate::codes::COMMAND_MISSING;
use crate::field::Field;
use crate::hugging_face;
use crate::pod::TrialPod;
use crate::script::{Ending, hide_from_kubelet};
use crate::settings::{ImageCommand, Settings, Wrapping};

const WRAPPING_ANNOTATION: &str = "slicegate.io/katib-wrapping";
const SHELLS: [&str; 2] = ["sh", "bash"];

pub fn wrap(
    pod: &mut TrialPod,
    primary: usize,
    ending: &Ending,
    settings: &Settings,
    context: &dyn Context,
) -> Result<(), Finding> {
    let wrapping = wrapping(&Field::pod(pod.json()), settings)?;
    if wrapping == Wrapping::Argv {
        pod.unquote_sdk_args(primary);
    }
    let argv = argv(&pod.container_field(primary)?.with_code(COMMAND_MISSING), settings, context)?;
    let (command, args) = match wrapping {
        Wrapping::Argv => {
            let script = format!("\"$@\"{}", ending.script());
            let name = ending.signature().unwrap_or_else(|| "sh".into());
            (vec!["sh".into(), "-c".into(), script, name], argv)
        }
        Wrapping::Join => {
            let (shell, words) = match argv.as_slice() {
                [shell, flag, words @ ..] if SHELLS.contains(&shell.as_str()) && flag == "-c" => {
                    (shell.as_str(), words)
                }
                words => ("sh", words),
            };
            let script = closed(words.join(" ").trim_end_matches('\n')) + &ending.script();
            (
                vec![shell.into(), "-c".into()],
                [script].into_iter().chain(ending.signature()).collect(),
            )
        }
    };
    pod.set_command(primary, command, args);
    Ok(())
}

/// The ending must belong to the script's last command: on its own it would hide a failure, and
/// in a comment or a here-document it would never run. Where it might not, braces close the script.
fn closed(script: &str) -> String {
    let last_line = script.rsplit('\n').next().unwrap_or_default();
    let is_open = last_line.ends_with([' ', '\t', ';', '&', '\\'])
        || last_line.contains('#')
        || script.contains("<<");
    if is_open { format!("{{ {script}\n\n}}") } else { script.into() }
}

fn wrapping(pod: &Field, settings: &Settings) -> Result<Wrapping, Finding> {
    let annotation = pod.at("metadata.annotations")?.key(WRAPPING_ANNOTATION)?;
    match annotation.text()? {
        "" => Ok(settings.wrapping),
        "argv" => Ok(Wrapping::Argv),
        "join" => Ok(Wrapping::Join),
        other => Err(annotation.fault(&format!("is {other:?}")).with_fix("Write argv or join.")),
    }
}

/// What the container would run, in the form that the kubelet has yet to expand.
fn argv(
    container: &Field,
    settings: &Settings,
    context: &dyn Context,
) -> Result<Vec<String>, Finding> {
    let command = container.key("command")?;
    let (mut argv, mut args) = (owned_texts(&command)?, owned_texts(&container.key("args")?)?);
    if argv.is_empty() {
        let image = container.key("image")?.required_text()?;
        let own = image_command(image, settings, context).map_err(|cause| {
            command.fault(&format!("is not set, and {cause}")).with_fix(
                "Set command to the program to run, or add the image to the setting imageCommands.",
            )
        })?;
        // The kubelet would never have expanded an image's own words.
        let literal = |words: &[String]| words.iter().map(|word| hide_from_kubelet(word)).collect();
        argv = literal(&own.entrypoint);
        if args.is_empty() {
            args = literal(&own.cmd);
        }
    }
    argv.append(&mut args);
    let runs_nothing = match argv.as_slice() {
        [] => true,
        [program] => program.is_empty() || is_shell(program),
        [program, flag] if flag == "-c" => is_shell(program),
        [program, ..] => program.is_empty(),
    };
    if runs_nothing {
        return Err(command
            .fault(&format!("and args come to {argv:?}, which runs no program"))
            .with_fix("Set command to the program to run."));
    }
    Ok(argv)
}

fn owned_texts(list: &Field) -> Result<Vec<String>, Finding> {
    Ok(list.texts()?.into_iter().map(Into::into).collect())
}

fn is_shell(program: &str) -> bool {
    program.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name))
}

fn image_command(
    image: &str,
    settings: &Settings,
    context: &dyn Context,
) -> Result<ImageCommand, String> {
    let mut names = [image, without_digest(image), repository(image)].into_iter();
    if let Some(known) = names.find_map(|name| settings.image_commands.get(name)) {
        return Ok(known.clone());
    }
    if let Some(known) = hugging_face::image_command(repository(image)) {
        return Ok(known);
    }
    if !settings.image_lookup {
        return Err(format!("the entrypoint of image {image:?} is unknown"));
    }
    let failed = |cause: &str| format!("image {image:?} cannot be looked up: {cause}");
    let reply = context.image_config(image).map_err(|error| failed(&error.to_string()))?;
    let words = |key| {
        let words = Field::pod(&reply).at(key).and_then(|list| owned_texts(&list));
        words.map_err(|finding| failed(finding.problem.trim_end_matches('.')))
    };
    Ok(ImageCommand {
        entrypoint: words("config.config.Entrypoint")?,
        cmd: words("config.config.Cmd")?,
    })
}

fn without_digest(image: &str) -> &str {
    image.split_once('@').map_or(image, |(name, _)| name)
}

fn repository(image: &str) -> &str {
    let name = without_digest(image);
    // A colon before the last slash belongs to the registry's port.
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}
