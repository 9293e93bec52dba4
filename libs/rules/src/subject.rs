//! What the rules are given.

use std::cell::OnceCell;

use serde_json::Value;
use slicegate_kit::{Context, Finding};
use slicegate_tpu::keys::{HOSTS_OVERRIDE, TPU_SLICE};
use slicegate_tpu::provisioning::slice_request;
use slicegate_tpu::{Topology, TpuPod, check_filled_in, hosts_in};
use slicegate_workloads::program::{is_pathways_worker, is_self_managed};
use slicegate_workloads::{ClaimedHost, Group, IdSource, Layout, TpuClaim, Workload};

/// All that the rules know beside the workload.
pub struct Surroundings<'a> {
    pub namespace: &'a str,
    pub context: &'a dyn Context,
    /// The object as it was, if it is being changed.
    pub old: Option<&'a Value>,
    /// The context is known to hold every Service of the namespace.
    pub has_all_services: bool,
    /// The job-key policy runs.
    pub has_job_key: bool,
}

impl<'a> Surroundings<'a> {
    pub fn new(namespace: &'a str, context: &'a dyn Context) -> Self {
        Self { namespace, context, old: None, has_all_services: false, has_job_key: false }
    }
}

pub(crate) struct Subject<'a> {
    pub workload: &'a Workload<'a>,
    pub around: &'a Surroundings<'a>,
    /// Every template that asks for chips. A leader's follows that of its workers.
    pub templates: Vec<TpuTemplate<'a>>,
    pub claimed: Vec<Claimed<'a>>,
    /// What could not be read.
    pub faults: Vec<(&'a Group<'a>, Finding)>,
}

pub(crate) struct TpuTemplate<'a> {
    pub group: &'a Group<'a>,
    pub pod: TpuPod<'a>,
    /// The hosts of one slice, if the template tells.
    pub hosts: Option<u32>,
    /// It names no shape at all, as against one that cannot be read.
    pub is_shapeless: bool,
    pub is_leader: bool,
    /// Those of its first TPU container, split when a rule first asks.
    pub commands: OnceCell<Vec<Vec<String>>>,
}

/// A group whose pods claim their chips.
pub(crate) struct Claimed<'a> {
    pub group: &'a Group<'a>,
    pub claim: TpuClaim,
    pub topology: Option<Topology>,
    /// The chips that a host may have.
    pub host_sizes: &'static [u64],
    pub hosts: Option<u32>,
}

impl<'a> Subject<'a> {
    pub fn new(
        workload: &'a Workload<'a>,
        claimed: Vec<Claimed<'a>>,
        around: &'a Surroundings<'a>,
    ) -> Self {
        let (mut templates, mut faults) = (Vec::new(), Vec::new());
        for group in &workload.groups {
            for (position, template) in group.templates().enumerate() {
                let mut note = |fault: Finding| faults.push((group, fault));
                let Ok(Some(pod)) = template.tpu().map_err(&mut note) else { continue };
                let is_leader = position > 0;
                group
                    .unreadable
                    .iter()
                    .filter(|_| !is_leader)
                    .for_each(|it| note(Finding::clone(it)));
                // Where no Slice is asked for, nothing reads that annotation.
                let is_unread = pod.topology_for_provisioner().is_some()
                    && slice_request(workload.object).is_none()
                    && !matches!(pod.node_label(TPU_SLICE), Ok(Some(_)));
                let hosts =
                    if is_unread { pod.stated_hosts() } else { pod.hosts() }.map_err(&mut note);
                if let Ok(Some((name, path))) = pod.accelerator().map_err(&mut note) {
                    check_filled_in(&path, name).unwrap_or_else(&mut note);
                }
                let is_shapeless = hosts == Ok(None);
                templates.push(TpuTemplate {
                    group,
                    pod,
                    hosts: hosts.ok().flatten(),
                    is_shapeless,
                    is_leader,
                    commands: OnceCell::new(),
                });
            }
        }
        Self { workload, around, templates, claimed, faults }
    }

    pub fn has_chips(&self) -> bool {
        !self.templates.is_empty() || !self.claimed.is_empty()
    }

    /// The templates that make slices, one for each group whose counts can be read.
    pub fn slices(&self) -> impl Iterator<Item = &TpuTemplate<'a>> + Clone {
        self.templates
            .iter()
            .filter(|it| !it.is_leader && !it.group.is_head && it.group.unreadable.is_none())
    }

    /// Those of several hosts, with that number. Most rules concern only these.
    pub fn multi_host(&self) -> impl Iterator<Item = (&TpuTemplate<'a>, u32)> {
        self.slices().filter_map(|slices| Some((slices, slices.several_hosts()?)))
    }

    /// The group's leader, where it has chips and a template of its own.
    pub fn leader_of(&self, group: &Group) -> Option<&TpuPod<'a>> {
        group.leader.as_ref()?;
        let leader = self.templates.iter().find(|it| it.is_leader && std::ptr::eq(it.group, group));
        leader.map(|leader| &leader.pod)
    }
}

impl TpuTemplate<'_> {
    pub fn is_by_webhook(&self) -> bool {
        self.group.ids == IdSource::RayWebhook
    }

    pub fn several_hosts(&self) -> Option<u32> {
        // A webhook lists as many peers as the group has pods.
        let listed = self.is_by_webhook().then_some(self.group.pods.value);
        self.hosts.or(listed).filter(|hosts| *hosts > 1)
    }

    pub fn layout(&self) -> Layout {
        self.group.layout_on(self.hosts)
    }

    pub fn is_paused(&self) -> bool {
        self.group.slices.value == 0 || self.group.pods.value == 0
    }

    pub fn is_self_managed(&self) -> bool {
        self.group.templates().any(|template| is_self_managed(&template.pod))
    }

    pub fn is_pathways_worker(&self) -> bool {
        is_pathways_worker(self.pod.object())
    }

    pub fn selects(&self, key: &str) -> bool {
        matches!(self.pod.node_label(key), Ok(Some(_)))
    }

    /// For a denial that holds only if the workers take the slice as it is given to them. A
    /// template may show that they do not, and a script in the image cannot be seen.
    pub fn unless_self_managed(&self, denial: Finding) -> Finding {
        if self.is_self_managed() || self.is_paused() {
            return Finding { mend: None, ..denial }.into_warning();
        }
        let fix = format!(
            "{} If the image itself splits the slice, give the hosts of each part in the pod annotation \
             {HOSTS_OVERRIDE}.",
            denial.fix.as_deref().unwrap_or_default()
        );
        denial.with_fix(fix)
    }
}

impl<'a> Claimed<'a> {
    pub fn all_in(workload: &'a Workload<'a>, around: &Surroundings) -> Vec<Self> {
        let chipless =
            workload.groups.iter().filter(|it| !slicegate_tpu::requests_tpu(&it.template.pod));
        let claims = chipless.flat_map(|group| {
            let claims = group.template.tpu_claims(around.namespace, around.context);
            claims.into_iter().map(move |claim| Self::new(group, claim))
        });
        claims.collect()
    }

    fn new(group: &'a Group<'a>, claim: TpuClaim) -> Self {
        let ClaimedHost { topology, host_sizes, .. } = ClaimedHost::of(&group.template.pod);
        // Where two layouts exist, the slice may be one host.
        let chips =
            claim.chips.filter(|it| host_sizes.contains(it)).or(host_sizes.iter().max().copied());
        let hosts = topology
            .as_ref()
            .zip(chips)
            .and_then(|(topology, chips)| hosts_in(topology, chips).ok());
        Self { group, claim, topology, host_sizes, hosts }
    }
}
