//! The variables that LeaderWorkerSet's webhook gives a pod.

use serde_json::{Value, json};
use slicegate_tpu::env::{self, PROCESS_PORT, SLICE_NAME, WORKER_ID};
use slicegate_tpu::names::{ADDRESSES_VARIABLE, HOSTNAMES_VARIABLE};
use slicegate_tpu::requests_tpu;

use crate::object::edit_env;

const FIRST_PORT: usize = 8476;

pub(super) struct Place<'a> {
    pub leader: &'a str,
    pub subdomain: &'a str,
    pub namespace: &'a str,
    /// 0 for the leader.
    pub worker: u32,
    pub size: u32,
    pub subgroup_size: Option<u32>,
    pub subgroup_label: u32,
    pub leader_has_tpus: bool,
}

fn variable(name: &str, value: impl ToString) -> Value {
    json!({"name": name, "value": value.to_string()})
}

fn has_tpus(container: &Value) -> bool {
    requests_tpu(&json!({"spec": {"containers": [{"resources": container["resources"]}]}}))
}

impl Place<'_> {
    pub fn write(&self, pod: &mut Value) {
        self.write_tpu_variables(pod);
        let address = format!("{}.{}.{}", self.leader, self.subdomain, self.namespace);
        let first = [
            variable("LWS_LEADER_ADDRESS", address),
            variable("LWS_GROUP_SIZE", self.size),
            variable("LWS_WORKER_INDEX", self.worker),
        ];
        // Of two variables with one name, it keeps the first.
        edit_env(pod, |_, variables| {
            for own in std::mem::replace(variables, first.to_vec()) {
                if !variables.iter().any(|kept| kept["name"] == own["name"]) {
                    variables.push(own);
                }
            }
        });
    }

    fn write_tpu_variables(&self, pod: &mut Value) {
        let (mut ports, mut is_users) = (Vec::new(), false);
        edit_env(pod, |container, variables| {
            if has_tpus(container) {
                let names = |name| env::find(variables, name).is_some();
                is_users |= ports.is_empty() && (names(WORKER_ID) || names(HOSTNAMES_VARIABLE));
                let own = env::find(variables, PROCESS_PORT);
                let own =
                    own.map(|(_, port)| port["value"].as_str().unwrap_or_default().to_owned());
                ports.push(own.unwrap_or_else(|| (FIRST_PORT + ports.len()).to_string()));
            }
        });
        if is_users || ports.is_empty() {
            return;
        }
        // The members are the leader, if it has TPUs, and the workers.
        let first = u32::from(!self.leader_has_tpus && self.worker > 0);
        let (start, end, position) = match self.subgroup_size {
            Some(size) => {
                ports.truncate(1);
                let position = (self.worker - first) % size;
                let start =
                    if first == 0 { self.subgroup_label * size } else { self.worker - position };
                (start, start + size.min(self.size), position)
            }
            None => (first, self.size, self.worker - first),
        };
        let list = |with_ports: bool| {
            let hosts = (start..end).map(|worker| match worker {
                0 => format!("{}.{}", self.leader, self.subdomain),
                _ => format!("{}-{worker}.{}", self.leader, self.subdomain),
            });
            let entries = hosts.flat_map(|host| {
                let entry =
                    move |port| if with_ports { format!("{host}:{port}") } else { host.clone() };
                ports.iter().map(entry)
            });
            entries.collect::<Vec<_>>().join(",")
        };
        let (hostnames, addresses) = (list(false), list(true));
        let mut workers = ports.iter().enumerate();
        edit_env(pod, |container, variables| {
            if has_tpus(container)
                && let Some((index, port)) = workers.next()
            {
                variables.extend([
                    variable(HOSTNAMES_VARIABLE, &hostnames),
                    variable(WORKER_ID, position as usize * ports.len() + index),
                    variable(SLICE_NAME, self.leader),
                    variable(ADDRESSES_VARIABLE, &addresses),
                    variable(PROCESS_PORT, port),
                ]);
            }
        });
    }
}
