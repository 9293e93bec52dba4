//! What the rules are given.

use serde_json::Value;
use slicegate_kit::{Context, Finding};
use slicegate_tpu::TpuPod;
use slicegate_tpu::keys::HOSTS_OVERRIDE;
use slicegate_workloads::{Group, is_self_managed};

use crate::settings::Settings;

/// All of a request but its objects.
pub struct Surroundings<'a> {
    pub kind: &'static str,
    pub namespace: &'a str,
    pub settings: &'a Settings,
    pub context: &'a dyn Context,
}

/// A group that asks for TPUs.
pub struct Slices<'a> {
    pub object: &'a Value,
    pub kind: &'static str,
    pub group: &'a Group<'a>,
    pub pod: TpuPod<'a>,
    /// The hosts of one slice, if the template tells.
    pub hosts: Option<u32>,
}

impl Slices<'_> {
    /// The hosts of one slice, if they are several. Most rules concern only such slices.
    pub fn several_hosts(&self) -> Option<u32> {
        self.hosts.filter(|hosts| *hosts > 1)
    }

    pub fn is_job(&self) -> bool {
        matches!(self.kind, "Job" | "CronJob" | "JobSet")
    }

    pub fn is_paused(&self) -> bool {
        self.group.slices.value == 0 || self.group.pods.value == 0
    }

    pub fn is_self_managed(&self) -> bool {
        let mut templates =
            [Some(&self.group.template), self.group.leader.as_ref()].into_iter().flatten();
        templates.any(|template| is_self_managed(&template.pod))
    }

    /// For a denial that holds only if the workers take the slice as it is given to them. A
    /// template may show that they do not, and a script in the image cannot be seen.
    pub fn unless_self_managed(&self, denial: Finding) -> Finding {
        if self.is_self_managed() || self.is_paused() {
            return Finding { mend: None, ..denial }.into_warning();
        }
        let fix = format!(
            "{} If the image itself splits the slice, give the hosts of each part in the pod annotation {HOSTS_OVERRIDE}.",
            denial.fix.as_deref().unwrap_or_default()
        );
        denial.with_fix(fix)
    }
}
