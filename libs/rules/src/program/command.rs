//! The commands that a container runs, also inside `bash -c`.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::items;
use slicegate_tpu::TpuContainer;
use slicegate_workloads::Joining;
use slicegate_workloads::program::BOUNDS_VARIABLES;

use crate::subject::{Subject, TpuTemplate};

/// With one of these, a process sees other chips than its container has.
const VISIBILITY: [&str; 2] = ["TPU_VISIBLE_CHIPS", "TPU_VISIBLE_DEVICES"];

/// A program whose arguments a rule reads. It prints as a command that reads as the same again.
pub trait Program: Sized + PartialEq + std::fmt::Display {
    /// `None` for another program, or where the arguments do not tell what it will do.
    fn read(words: &[String]) -> Option<Self>;

    /// `None` also for a script that runs it in several ways.
    fn in_container(container: &Value, commands: &[Vec<String>]) -> Option<Self> {
        let overrides = || VISIBILITY.iter().chain(&BOUNDS_VARIABLES);
        let mut runs = commands.iter().filter_map(|words| Self::read(words));
        let first = runs.next()?;
        let is_narrowed = overrides().any(|name| {
            has_variable(container, name) || words(container).any(|it| it.contains(name))
        });
        (!is_narrowed && runs.all(|other| other == first)).then_some(first)
    }
}

/// One container that runs a program.
pub struct ProgramRun<'a, P> {
    pub program: P,
    pub template: &'a TpuTemplate<'a>,
    pub container: &'a Value,
    pub path: FieldPath,
    /// The devices that JAX sees in the container.
    pub devices: u64,
    pub hosts: u64,
}

pub fn runs<'a, P: Program>(subject: &'a Subject) -> impl Iterator<Item = ProgramRun<'a, P>> {
    let templates =
        subject.templates.iter().filter(|it| it.pod.containers.len() == 1 && !it.is_paused());
    templates.filter_map(|template| {
        let (container, path) = container(template, &template.pod.containers[0]);
        let devices =
            template.pod.chips().checked_mul(template.pod.generation()?.jax_devices_per_chip)?;
        let commands = template.commands.get_or_init(|| commands(container));
        let program = P::in_container(container, commands).filter(|_| devices <= 64)?;
        let key = if items(&container["args"]).is_empty() { "command" } else { "args" };
        let hosts = template.hosts?.into();
        Some(ProgramRun { program, template, container, path: path.key(key), devices, hosts })
    })
}

impl<P> ProgramRun<'_, P> {
    /// The pods that may work together: a slice's, or all that the kind starts as one.
    pub fn pods(&self, subject: &Subject) -> u64 {
        let group = self.template.group;
        match subject.workload.kind.peers {
            Joining::Apart => self.hosts,
            _ => self
                .hosts
                .max(group.led.as_ref().map_or(group.pods.value, |it| it.members()).into()),
        }
    }
}

pub fn container<'a>(template: &TpuTemplate<'a>, which: &TpuContainer) -> (&'a Value, FieldPath) {
    (&template.pod.object()["spec"]["containers"][which.index], template.pod.container_path(which))
}

pub fn has_variable(container: &Value, name: &str) -> bool {
    items(&container["env"]).iter().any(|each| each["name"] == name)
}

pub fn words(container: &Value) -> impl Iterator<Item = &str> + Clone {
    items(&container["command"]).iter().chain(items(&container["args"])).filter_map(Value::as_str)
}

/// The container's own, and those of each of its words that may be a script.
pub fn commands(container: &Value) -> Vec<Vec<String>> {
    let scripts = words(container).filter(|word| word.contains([' ', '\n']));
    let mut all: Vec<_> = scripts.flat_map(split).collect();
    let inner = all.iter().flat_map(|words| words.windows(2).filter(|pair| pair[0] == "-c"));
    all.extend(inner.flat_map(|pair| split(&pair[1])).collect::<Vec<_>>());
    all.push(words(container).map(String::from).collect());
    all.retain(|words| {
        words.first().is_some_and(|first| !["echo", "printf"].contains(&first.as_str()))
    });
    all
}

/// A shell script's simple commands. Nothing is expanded, so `$` stays in a word that is not known.
fn split(script: &str) -> Vec<Vec<String>> {
    let (mut commands, mut command, mut word, mut quote) =
        (Vec::new(), Vec::new(), String::new(), None);
    let mut characters = script.chars().chain(['\n']);
    while let Some(next) = characters.next() {
        match (next, quote) {
            ('\\', None | Some('"')) => word.extend(characters.next().filter(|it| *it != '\n')),
            (_, Some(open)) if next == open => quote = None,
            (_, Some(_)) => word.push(next),
            ('"' | '\'', _) => quote = Some(next),
            (' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '#', _)
                if next != '#' || word.is_empty() =>
            {
                command.extend(Some(std::mem::take(&mut word)).filter(|it| !it.is_empty()));
                if next == '#' {
                    characters.find(|it| *it == '\n');
                }
                if !matches!(next, ' ' | '\t' | '\r') && !command.is_empty() {
                    commands.push(std::mem::take(&mut command));
                }
            }
            _ => word.push(next),
        }
    }
    commands
}

/// The arguments of a program that takes them as Python's argparse does.
pub struct ProgramFlags<'a>(&'a [String]);

impl<'a> ProgramFlags<'a> {
    /// Those after the first word that `is_program`. `None` if a variable may hold more of them.
    pub fn after(words: &'a [String], is_program: impl Fn(&str) -> bool) -> Option<Self> {
        let rest = &words[words.iter().position(|word| is_program(word))? + 1..];
        let is_value = |index: usize| {
            let before = index.checked_sub(1).map(|it| rest[it].as_str());
            before.is_none_or(|it| it == "serve" || it.starts_with('-') && !it.contains('='))
        };
        let mut variables =
            rest.iter().enumerate().filter(|(_, word)| word.starts_with(['$', '`']));
        variables.all(|(index, _)| is_value(index)).then_some(Self(rest))
    }

    /// The value of the last flag that has one of these names.
    pub fn text(&self, names: &[&str]) -> Option<&'a str> {
        self.0.iter().enumerate().rev().find_map(|(index, word)| {
            let next = self.0.get(index + 1).map_or("", String::as_str);
            let (name, value) = word.split_once('=').unwrap_or((word, next));
            (name.starts_with('-') && names.contains(&name.replace('_', "-").as_str()))
                .then_some(value)
        })
    }

    /// 1 if it is absent, and `None` if it is no plain number.
    pub fn number(&self, names: &[&str]) -> Option<u64> {
        self.text(names)
            .map_or(Some(1), |it| it.parse::<u16>().ok().filter(|it| *it > 0).map(u64::from))
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_script_is_split_as_a_shell_does() {
        let script = "cd /a && run -x 'b c' \\\n  --y=\"d;e\" # note 'f\nrun#2 | tee log";
        assert_eq!(
            split(script),
            [
                vec!["cd", "/a"],
                vec!["run", "-x", "b c", "--y=d;e"],
                vec!["run#2"],
                vec!["tee", "log"]
            ]
        );
    }
}
