//! The names of slices, hosts and services. Live pods carry them, so they never change.

use slicegate_kit::names::{is_dns_label, is_label_value};
use slicegate_kit::{FieldPath, Finding};

use crate::check_filled_in;
use crate::codes::INVALID_NAME;
use crate::keys::SLICE;

/// The port of a tpu7x pod's first TPU container. Each further one takes the next.
pub const FIRST_PROCESS_PORT: u32 = 8471;

/// Linux starts no program with a longer `NAME=value`, its final NUL counted.
pub const MAX_VARIABLE_BYTES: usize = 128 * 1024;

pub const HOSTNAMES_VARIABLE: &str = "TPU_WORKER_HOSTNAMES";
pub const ADDRESSES_VARIABLE: &str = "TPU_PROCESS_ADDRESSES";
pub const TORCH_ADDRESSES_VARIABLE: &str = "TORCH_TPU_SLICEBUILDER_ADDRESSES";
/// The variables that name every host of a slice.
pub const PEER_LISTS: [&str; 3] =
    [HOSTNAMES_VARIABLE, ADDRESSES_VARIABLE, TORCH_ADDRESSES_VARIABLE];

/// Whether `text` is a DNS-1035 label, which Kubernetes demands of a Service's name.
pub fn is_service_name(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

/// One replica of a worker group.
pub fn slice(group: &str, replica: u32) -> String {
    let mut name = String::with_capacity(group.len() + 16);
    name.extend([group, "-"]);
    push_index(&mut name, replica);
    name
}

pub fn hostname(group: &str, replica: u32, host: u32) -> String {
    let mut name = slice(group, replica) + "-";
    push_index(&mut name, host);
    name
}

/// The number after the last dash of a slice's or a host's name.
pub fn last_index(name: &str) -> Option<u32> {
    name.rsplit_once('-')?.1.parse().ok()
}

/// Appends a number. In a module, this is several times faster than `write!`.
pub fn push_index(text: &mut String, index: u32) {
    if index >= 10 {
        push_index(text, index / 10);
    }
    text.push(char::from(b'0' + (index % 10) as u8));
}

/// The headless Service that KubeRay makes from version 1.4.
pub fn headless_service(cluster: &str) -> String {
    format!("{cluster}-headless")
}

/// The headless Service of KubeRay 1.1 to 1.3, which keeps the last 50 bytes and makes them
/// start with a letter.
pub fn legacy_headless_service(cluster: &str) -> String {
    let name = format!("{cluster}-headless-worker-svc");
    let mut kept = name[name.ceil_char_boundary(name.len().saturating_sub(50))..].to_owned();
    if kept.starts_with(|first: char| first.is_ascii_digit() || first.is_ascii_punctuation()) {
        kept.replace_range(..1, "r");
    }
    kept
}

/// How the hosts of one slice reach each other.
#[derive(Clone, Copy, Debug)]
pub struct Peers<'a> {
    pub group: &'a str,
    pub replica: u32,
    pub hosts: u32,
    pub service: &'a str,
}

impl Peers<'_> {
    /// Denies, at the group's name, a slice whose label or hostnames Kubernetes would refuse.
    pub fn check_names(&self, group_path: &FieldPath) -> Result<(), Finding> {
        let longest = hostname(self.group, self.replica, self.hosts.saturating_sub(1));
        let label = slice(self.group, self.replica);
        let (name, rule, allowed) = if self.hosts > 1 && !is_dns_label(&longest) {
            (format!("hostname {longest:?}"), "a DNS label", "lowercase letters, digits and '-'")
        } else if !is_label_value(&label) {
            (
                format!("{SLICE} label {label:?}"),
                "a label value",
                "letters, digits, '-', '_' and '.'",
            )
        } else {
            return Ok(());
        };
        check_filled_in(group_path, self.group)?;
        let problem =
            format!("{group_path} gives the {name}, which is not {rule} of at most 63 characters.");
        Err(INVALID_NAME
            .error(group_path, problem)
            .with_fix(format!("Use a short group name of {allowed}.")))
    }

    /// The value of [`HOSTNAMES_VARIABLE`].
    pub fn hostnames(&self) -> String {
        self.join(&[String::new()])
    }

    /// The value of [`ADDRESSES_VARIABLE`].
    pub fn addresses(&self, containers: u32) -> String {
        self.join(&ports(containers))
    }

    /// The bytes that Linux counts for the hostnames, worked out without building them.
    pub fn hostnames_bytes(&self) -> u64 {
        self.variable_bytes(HOSTNAMES_VARIABLE, &[String::new()])
    }

    pub fn addresses_bytes(&self, containers: u32) -> u64 {
        self.variable_bytes(ADDRESSES_VARIABLE, &ports(containers))
    }

    /// PyTorch's list is [`Self::addresses`], with a port for each device of a host.
    pub fn torch_addresses_bytes(&self, devices: u32) -> u64 {
        self.variable_bytes(TORCH_ADDRESSES_VARIABLE, &ports(devices))
    }

    fn join(&self, suffixes: &[String]) -> String {
        let head = slice(self.group, self.replica) + "-";
        let tails: Vec<_> =
            suffixes.iter().map(|suffix| [".", self.service, suffix, ","].concat()).collect();
        let mut list = String::with_capacity(self.variable_bytes("", suffixes) as usize);
        for host in 0..self.hosts {
            for tail in &tails {
                list.push_str(&head);
                push_index(&mut list, host);
                list.push_str(tail);
            }
        }
        list.pop();
        list
    }

    fn variable_bytes(&self, name: &str, suffixes: &[String]) -> u64 {
        let hosts = u64::from(self.hosts);
        let digits = hosts + (1..10).map(|n| hosts.saturating_sub(10_u64.pow(n))).sum::<u64>();
        // The last entry has the NUL in place of a comma.
        let fixed = slice(self.group, self.replica).len() + self.service.len() + "-.,".len();
        let lists = suffixes.iter().map(|suffix| hosts * (fixed + suffix.len()) as u64 + digits);
        (name.len() + "=".len()) as u64 + lists.sum::<u64>()
    }
}

/// The addresses of the devices of a slice of one host.
pub fn local_addresses(devices: u32) -> String {
    ports(devices).iter().map(|port| ["localhost", port].concat()).collect::<Vec<_>>().join(",")
}

fn ports(count: u32) -> Vec<String> {
    let port = |offset| {
        let mut text = String::from(":");
        push_index(&mut text, FIRST_PROCESS_PORT + offset);
        text
    };
    (0..count).map(port).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_go_host_by_host_then_container_by_container() {
        let peers = Peers { group: "g", replica: 1, hosts: 2, service: "s" };
        assert_eq!(peers.hostnames(), "g-1-0.s,g-1-1.s");
        assert_eq!(peers.addresses(2), "g-1-0.s:8471,g-1-0.s:8472,g-1-1.s:8471,g-1-1.s:8472");
    }

    #[test]
    fn the_computed_size_is_that_of_the_real_variable() {
        for hosts in [1, 10, 11, 100, 101, 2304] {
            let peers = Peers { group: "tpu", replica: 12, hosts, service: "c-headless" };
            let size = |name, value| format!("{name}={value}\0").len() as u64;
            assert_eq!(peers.hostnames_bytes(), size(HOSTNAMES_VARIABLE, peers.hostnames()));
            assert_eq!(peers.addresses_bytes(2), size(ADDRESSES_VARIABLE, peers.addresses(2)));
        }
    }

    #[test]
    fn only_the_legacy_service_name_is_cut() {
        let cluster = format!("xx9{}", "a".repeat(29));
        assert_eq!(
            legacy_headless_service(&cluster),
            format!("r{}-headless-worker-svc", "a".repeat(29))
        );
        assert_eq!(headless_service(&"a".repeat(53)).len(), 62);
    }
}
