//! Writes a right manifest for a kind, an accelerator and a size.

mod order;
mod pod;
mod text;
mod yaml;

use slicegate_kit::names::MAX_LABEL_LENGTH;
use slicegate_tpu::names::{MAX_VARIABLE_BYTES, Peers, headless_service, is_service_name};
use slicegate_tpu::shapes::{self, Shape};
use slicegate_tpu::{catalog, count};

pub use self::order::{Extras, Order, ScaffoldKind, Size};
use crate::plan::MAX_PODS;
use crate::{jobset, stateful_set};

#[derive(Clone, Debug)]
pub struct Scaffold {
    pub yaml: String,
    /// Which shape was taken, where there were several.
    pub note: Option<String>,
}

impl Order {
    /// An error is whole sentences that say what to ask for in its place.
    pub fn write(&self) -> Result<Scaffold, String> {
        self.extras.check(self.kind)?;
        let (shape, mut others) = self.shapes()?;
        others.retain(|other| self.kind != ScaffoldKind::Deployment || other.hosts() == 1);
        if self.kind == ScaffoldKind::Deployment && shape.hosts() > 1 {
            return Err(format!(
                "A Deployment has slices of one host, and {} takes {}. Ask for fewer chips, or use a LeaderWorkerSet.",
                shape.topology,
                shape.hosts()
            ));
        }
        let pods = shape.hosts() * u64::from(self.slices);
        if self.kind == ScaffoldKind::Job && self.slices != 1 {
            return Err(format!("A Job has one slice. For {}, use a JobSet.", self.slices));
        }
        if !(1..=MAX_PODS).contains(&pods) {
            let most = MAX_PODS / shape.hosts();
            return Err(format!(
                "The number of slices is {}, but must be from 1 to {most}.",
                self.slices
            ));
        }
        self.check_name(&shape)?;
        let describe =
            |shape: &Shape| format!("{} on {}", shape.topology, count(shape.hosts(), "host"));
        let note = (!others.is_empty()).then(|| {
            let others: Vec<_> = others.iter().map(describe).collect();
            let chips = shape.topology.chips();
            format!(
                "Took {}. Other shapes of {chips} chips: {}.",
                describe(&shape),
                others.join(", ")
            )
        });
        Ok(Scaffold { yaml: text::manifest(self, &shape), note })
    }

    fn shapes(&self) -> Result<(Shape, Vec<Shape>), String> {
        let named = catalog::named(&self.accelerator);
        let accelerator = named.map_or(self.accelerator.as_str(), |(known, _)| known.name);
        let named_chips = named.and_then(|(_, chips)| chips);
        let mut shapes = match (&self.size, named_chips) {
            (Some(Size::Topology(topology)), _) => shapes::of_topology(accelerator, topology)?,
            (&Some(Size::Chips(chips)), _) | (None, Some(chips)) => {
                shapes::list(Some(accelerator), Some(chips))?
            }
            (None, None) => {
                shapes::list(Some(accelerator), None)?;
                return Err("Give either chips or a topology, or an accelerator with its size, such as v6e-16.".into());
            }
        };
        if let Some((chips, other)) = named_chips.zip(shapes.first().map(|it| it.topology.chips()))
            && chips != other
        {
            return Err(format!(
                "{} is {}, but the size that you gave is {other}. Leave one of them out.",
                self.accelerator,
                count(chips, "chip")
            ));
        }
        let mut sizes: Vec<_> =
            shapes.iter().map(|shape| shape.chips_per_pod.to_string()).collect();
        sizes.dedup();
        shapes.retain(|shape| self.chips_per_pod.is_none_or(|chips| chips == shape.chips_per_pod));
        let mut shapes = shapes.into_iter();
        let unfit = || {
            format!(
                "A host of that slice has {} chips, and one pod fills one host.",
                sizes.join(" or ")
            )
        };
        Ok((shapes.next().ok_or_else(unfit)?, shapes.collect()))
    }

    fn check_name(&self, shape: &Shape) -> Result<(), String> {
        let (name, slice, host) = (&self.name, self.slices - 1, shape.hosts() - 1);
        let most = match self.kind {
            ScaffoldKind::JobSet => {
                jobset::MAX_HOSTNAME_LENGTH - format!("-workers-{slice}-{host}").len()
            }
            ScaffoldKind::Job => MAX_LABEL_LENGTH - format!("-{host}").len(),
            ScaffoldKind::LeaderWorkerSet => {
                stateful_set::MAX_NAME_LENGTH - format!("-{slice}").len()
            }
            ScaffoldKind::Deployment => MAX_LABEL_LENGTH,
            ScaffoldKind::RayCluster => self.longest_ray_name(shape, ""),
            ScaffoldKind::RayJob => self.longest_ray_name(shape, "-xxxxx"),
        };
        if is_service_name(name) && name.len() <= most {
            return Ok(());
        }
        Err(format!(
            "The name {name:?} does not fit this {}. Use at most {most} lowercase letters, digits and '-', with a letter first.",
            self.kind
        ))
    }

    /// Each entry of a pod's list of peers repeats the cluster's name.
    fn longest_ray_name(&self, shape: &Shape, suffix: &str) -> usize {
        let fits = |length: &usize| {
            let service = headless_service(&("x".repeat(*length) + suffix));
            let peers = Peers {
                group: text::RAY_GROUP,
                replica: self.slices - 1,
                hosts: shape.hosts() as u32,
                service: &service,
            };
            let bytes = match catalog::find(shape.accelerator)
                .is_some_and(|it| it.has_worker_per_container)
            {
                true => peers.addresses_bytes(1),
                false => peers.hostnames_bytes(),
            };
            bytes <= MAX_VARIABLE_BYTES as u64
        };
        (1..=crate::ray::max_name_length(&self.kind.to_string())).rev().find(fits).unwrap_or(0)
    }
}
