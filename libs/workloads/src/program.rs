//! What a container's command, arguments and variables say about its slice. Rules learn of a
//! script only through this, so a dump can keep a [`digest`] in the script's place.

use serde_json::Value;
use slicegate_kit::names::is_dns_label;
use slicegate_kit::object::{annotation, items};
use slicegate_tpu::Topology;
use slicegate_tpu::env::{COORDINATOR, NUM_SLICES, PROCESS_PORT, SLICE_ID, SLICE_NAME, WORKER_ID};
use slicegate_tpu::keys::BUCKET_SIDECAR;
use slicegate_tpu::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE, TORCH_ADDRESSES_VARIABLE};

/// A pod that sets one of these lays out its slice itself.
pub const BOUNDS_VARIABLES: [&str; 2] = ["TPU_HOST_BOUNDS", "TPU_PROCESS_BOUNDS"];
pub const AUTOSCALER_V2: &str = "RAY_enable_autoscaler_v2";
pub const JAX_PLATFORMS: &str = "JAX_PLATFORMS";
/// Every variable whose value a rule or doctor reads.
pub const READ_VARIABLES: [&str; 13] = [
    WORKER_ID,
    SLICE_NAME,
    PROCESS_PORT,
    NUM_SLICES,
    SLICE_ID,
    COORDINATOR,
    HOSTNAMES_VARIABLE,
    ADDRESSES_VARIABLE,
    TORCH_ADDRESSES_VARIABLE,
    BOUNDS_VARIABLES[0],
    BOUNDS_VARIABLES[1],
    AUTOSCALER_V2,
    JAX_PLATFORMS,
];

const MANAGER_FLAG: &str = "--resource_manager_address";
/// These only show or compare a value.
const READERS: [&str; 8] = ["echo", "printf", "print", "grep", "test", "[", "[[", "unset"];

/// A flag of Pathways' head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathwaysFlag<'a> {
    InstanceCount(u64),
    InstanceType { version: &'a str, topology: Topology },
}

impl<'a> PathwaysFlag<'a> {
    /// Those in one argument, or in one script.
    pub fn all_in(text: &'a str) -> impl Iterator<Item = Self> {
        text.split("--instance_").skip(1).filter_map(|rest| {
            let (name, rest) = rest.split_once('=')?;
            let value =
                rest.split(|next: char| next.is_whitespace() || ";,&|\"'".contains(next)).next()?;
            match name {
                "count" => value.parse().ok().map(Self::InstanceCount),
                "type" => {
                    let (version, topology) = value.split_once(':')?;
                    let is_plain =
                        version.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
                    let is_version = is_plain && version.starts_with("tpu") && version.len() <= 10;
                    is_version
                        .then_some(Self::InstanceType { version, topology: topology.parse().ok()? })
                }
                _ => None,
            }
        })
    }
}

impl std::fmt::Display for PathwaysFlag<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::InstanceCount(count) => write!(f, "--instance_count={count}"),
            Self::InstanceType { version, topology } => {
                write!(f, "--instance_type={version}:{topology}")
            }
        }
    }
}

/// Whether a container of the pod or template sets the variable, in its list or in a script.
pub fn sets_variable(pod: &Value, name: &str) -> bool {
    debug_assert!(READ_VARIABLES.contains(&name), "a dump would not keep {name}");
    items(&pod["spec"]["containers"]).iter().any(|container| {
        items(&container["env"]).iter().any(|each| each["name"] == name)
            || script_sets(container, name)
    })
}

pub fn script_sets(container: &Value, name: &str) -> bool {
    texts(container).any(|text| assigns(text, name))
}

/// The `HOSTNAME-INDEX.SUBDOMAIN` that an address starts with, if it is a pod's.
pub fn pod_host(address: &str) -> Option<&str> {
    let end = address
        .find(|it: char| !matches!(it, 'a'..='z' | '0'..='9' | '-' | '.'))
        .unwrap_or(address.len());
    let mut labels = address[..end].split('.').filter(|_| !address[end..].starts_with('$'));
    let (name, subdomain) = (labels.next()?, labels.next()?);
    let is_indexed = name.rsplit_once('-').is_some_and(|(_, index)| index.parse::<u32>().is_ok());
    (is_indexed && is_dns_label(name) && is_dns_label(subdomain))
        .then(|| &address[..name.len() + 1 + subdomain.len()])
}

/// The pod that a worker of Pathways is told to dial.
pub fn manager_host(text: &str) -> Option<&str> {
    pod_host(text.split_once(MANAGER_FLAG)?.1.strip_prefix('=')?)
}

/// Whether the pod lays its slice out itself, and may so use it in parts.
pub fn is_self_managed(pod: &Value) -> bool {
    BOUNDS_VARIABLES.iter().chain(&[HOSTNAMES_VARIABLE]).any(|name| sets_variable(pod, name))
}

/// Such a worker learns its place from Pathways' resource manager.
pub fn is_pathways_worker(pod: &Value) -> bool {
    items(&pod["spec"]["containers"]).iter().flat_map(texts).any(|text| text.contains(MANAGER_FLAG))
}

/// Whether GKE adds the sidecar that mounts a bucket.
pub fn has_bucket_sidecar(pod: &Value) -> bool {
    matches!(annotation(pod, BUCKET_SIDECAR), Some("true" | "True"))
}

pub fn has_readiness_probe(pod: &Value) -> bool {
    items(&pod["spec"]["containers"]).iter().any(|container| !container["readinessProbe"].is_null())
}

/// A text of which all the above say the same, and that holds nothing else of the original.
pub fn digest(text: &str) -> String {
    let variables =
        READ_VARIABLES.iter().filter(|name| assigns(text, name)).map(|name| format!("{name}="));
    let manager = text.contains(MANAGER_FLAG).then(|| {
        manager_host(text).map_or(MANAGER_FLAG.into(), |host| format!("{MANAGER_FLAG}={host}"))
    });
    let flags = PathwaysFlag::all_in(text).map(|flag| flag.to_string());
    variables.chain(manager).chain(flags).collect::<Vec<_>>().join(" ")
}

/// A variable can hold a script too.
fn texts(container: &Value) -> impl Iterator<Item = &str> {
    let values = items(&container["env"]).iter().map(|each| &each["value"]);
    values
        .chain(items(&container["command"]))
        .chain(items(&container["args"]))
        .filter_map(Value::as_str)
}

/// Whether a shell or Python script gives the variable a value. In doubt it does, so that nothing
/// is denied wrongly.
fn assigns(script: &str, name: &str) -> bool {
    script.match_indices(name).any(|(at, _)| {
        let (before, after) = (&script[..at], &script[at + name.len()..]);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let statement = line.rsplit([';', '&', '|']).next().unwrap_or_default();
        let is_word = !before.ends_with(|last: char| last.is_alphanumeric() || "_$".contains(last));
        if !is_word || line.trim_start().starts_with('#') {
            return false;
        }
        if let Some(rest) = after.strip_prefix(['"', '\'']) {
            let is_stored =
                rest.strip_prefix(']').is_some_and(|rest| is_assignment(rest.trim_start()));
            let call = before.trim_end_matches(['"', '\'']);
            return is_stored
                || rest.starts_with(':')
                || call.ends_with("setdefault(")
                || call.ends_with("putenv(");
        }
        if before.ends_with('{') {
            return after.starts_with(":=");
        }
        let is_itself =
            after.trim_start_matches(['=', '"', '\'']).strip_prefix('$').is_some_and(|value| {
                let rest = value.trim_start_matches(['{', '(']).strip_prefix(name);
                rest.is_some_and(|rest| !rest.starts_with([':', '%', '#', '/']))
            });
        let program = statement
            .split([' ', '('])
            .find(|word| !["", "if", "then", "do", "else"].contains(word));
        let is_written_out = after.split(['\n', ';']).next().is_some_and(|rest| rest.contains('>'));
        let is_shown = program.is_some_and(|it| READERS.contains(&it)) && !is_written_out;
        is_assignment(after) && !is_itself && !is_shown
    })
}

fn is_assignment(text: &str) -> bool {
    text.starts_with('=') && !text.starts_with("==")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: &str = "TPU_HOST_BOUNDS";

    #[test]
    fn only_giving_a_value_sets_a_variable() {
        for script in [
            "export TPU_HOST_BOUNDS=1,1,1; run",
            "echo start && TPU_HOST_BOUNDS=1,1,1 run",
            "bash -c 'env A=b TPU_HOST_BOUNDS=\"$B\" run'",
            "echo TPU_HOST_BOUNDS=1,1,1 >> .env",
            "export TPU_HOST_BOUNDS=${TPU_HOST_BOUNDS:-1,1,1}",
            ": ${TPU_HOST_BOUNDS:=1,1,1}",
            "os.environ['TPU_HOST_BOUNDS'] = '1,1,1'",
            "os.environ.setdefault(\"TPU_HOST_BOUNDS\", x)",
        ] {
            assert!(assigns(script, NAME) && assigns(&digest(script), NAME), "{script}");
        }
        for script in [
            "echo $TPU_HOST_BOUNDS",
            "echo \"TPU_HOST_BOUNDS=${TPU_HOST_BOUNDS}\" > log",
            "cd a; echo \"bounds: TPU_HOST_BOUNDS=unknown\"",
            "env | grep TPU_HOST_BOUNDS=",
            "printenv TPU_HOST_BOUNDS",
            "MY_TPU_HOST_BOUNDS=1 run --bounds=$(TPU_HOST_BOUNDS)",
            "run\n  # export TPU_HOST_BOUNDS=1,1,1",
            "print(os.environ['TPU_HOST_BOUNDS'] == 'a', os.environ.get('TPU_HOST_BOUNDS'))",
        ] {
            assert!(!assigns(script, NAME) && digest(script).is_empty(), "{script}");
        }
    }

    #[test]
    fn a_digest_has_parsed_values_only() {
        let script = "rm --instance_count=2;KEY=a --instance_type=tpuv6e:4x4,--key=b --resource_manager_address=c";
        assert_eq!(
            digest(script),
            "--resource_manager_address --instance_count=2 --instance_type=tpuv6e:4x4"
        );
        assert_eq!(digest("--instance_count=2a --instance_type=key:4x4"), "");
    }
}
