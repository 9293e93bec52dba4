//! The shape of the slice that a pod is in, which may be a part of its pool or span several.

use slicegate_kit::{FieldPath, Finding, Mend};

use crate::codes::{
    CHIPS_PER_POD, HOST_COUNT, SUB_SLICE, TOPOLOGY_INVALID, TOPOLOGY_MISSING, TOPOLOGY_SPELLING,
};
use crate::keys::{HOSTS_OVERRIDE, PARTITION_PREFIX, SLICE_TOPOLOGY, TOPOLOGY, TPU_SLICE};
use crate::{
    MAX_HOSTS, Topology, TopologyError, TpuPod, catalog, check_filled_in, count, hosts_in,
};

/// A topology, and where the pod states it.
type Stated = Result<Option<(Topology, FieldPath)>, Finding>;

impl TpuPod<'_> {
    /// The topology of the node pool that the pod selects.
    pub fn topology(&self) -> Stated {
        let Some((text, path)) = self.node_label(TOPOLOGY)? else { return Ok(None) };
        read_topology((text, path)).map(Some).map_err(|fault| match self.shape_called(text) {
            Some(shape) => {
                let mend = Mend::set(&fault.path, shape.to_string());
                fault.with_fix(format!("Write {shape}.")).with_mend(mend)
            }
            None => fault,
        })
    }

    /// For a name such as `v6e-256`, if it is of the pod's accelerator and stands for one shape.
    fn shape_called(&self, name: &str) -> Option<Topology> {
        let (known, chips) = catalog::named(name)
            .filter(|(it, _)| Some(it.name) == self.generation().map(|own| own.name))?;
        let mut shapes = known.topologies().into_iter().filter(|it| Some(it.chips()) == chips);
        shapes.next().filter(|_| shapes.next().is_none())
    }

    /// The topology in the pod's slice annotation.
    pub fn annotated_topology(&self) -> Stated {
        let stated = self.annotation(SLICE_TOPOLOGY)?.or_else(|| self.topology_for_provisioner());
        stated.map(read_topology).transpose()
    }

    /// The provisioner reads the shape of a Slice from an annotation with the selector's key.
    pub fn topology_for_provisioner(&self) -> Option<(&str, FieldPath)> {
        let annotated = self.object()["metadata"]["annotations"][TOPOLOGY].as_str()?;
        let is_only = matches!(
            (self.annotation(SLICE_TOPOLOGY), self.node_label(TOPOLOGY)),
            (Ok(None), Ok(None))
        );
        (is_only && catalog::is_dynamic(self.accelerator().ok()??.0))
            .then(|| (annotated, self.path.join("/metadata/annotations").key(TOPOLOGY)))
    }

    /// The slice's own topology: by annotation, else the pool's, else that of a selected partition.
    pub fn slice_topology(&self) -> Stated {
        match self.annotated_topology()? {
            None => Ok(self.topology()?.or_else(|| self.partition_topology())),
            annotated => Ok(annotated),
        }
    }

    /// Partitions nest, so the smallest that the pod selects is its own.
    fn partition_topology(&self) -> Option<(Topology, FieldPath)> {
        let partitions = self.selected_keys(PARTITION_PREFIX).filter_map(|(key, path)| {
            let (topology, suffix) = key.strip_prefix(PARTITION_PREFIX)?.split_once('-')?;
            matches!(suffix, "id" | "state").then_some((topology.parse::<Topology>().ok()?, path))
        });
        partitions.min_by_key(|(topology, _)| topology.chips())
    }

    /// Denies a slice annotation that the selected pool cannot hold.
    pub fn check_slice_annotation(&self) -> Result<(), Finding> {
        // A topology that cannot be read is reported by `hosts`.
        let (Ok(Some((own, path))), Ok(Some((pool, pool_path)))) =
            (self.annotated_topology(), self.topology())
        else {
            return Ok(());
        };
        let (sides, pool_sides) = (own.dimensions(), pool.dimensions());
        let fault = if sides.len() != pool_sides.len() {
            format!("it has {}, not {}", count(sides.len() as u64, "dimension"), pool_sides.len())
        } else if let Some((side, most)) = sides.iter().zip(pool_sides).find(|(a, b)| a > b) {
            format!("{side} is more than {most}")
        } else {
            return Ok(());
        };
        if self.may_span_pools() {
            return Ok(());
        }
        let problem =
            format!("{path} is {own}, which does not fit in the {pool} of {pool_path}: {fault}.");
        Err(SUB_SLICE.error(&path, problem).with_fix(format!(
            "Name a part of {pool}, or select a larger pool. For a dynamic slice, remove the selector."
        )))
    }

    /// A dynamic slice has a selector too once it is admitted.
    fn may_span_pools(&self) -> bool {
        let is_dynamic = self.generation().is_some_and(|known| known.has_dynamic_slices);
        self.selects(TPU_SLICE) || (is_dynamic && self.is_placed_by_kueue())
    }

    /// The host count that a sub-slice states for itself.
    pub fn stated_hosts(&self) -> Result<Option<u32>, Finding> {
        let Some((text, path)) = self.annotation(HOSTS_OVERRIDE)? else { return Ok(None) };
        check_filled_in(&path, text)?;
        let hosts = text.parse().ok().filter(|hosts| (1..=MAX_HOSTS).contains(hosts));
        hosts.map(Some).ok_or_else(|| {
            let problem =
                format!("{path} is {text:?}, which is not a host count from 1 to {MAX_HOSTS}.");
            HOST_COUNT
                .error(&path, problem)
                .with_fix("Set it to the hosts of the sub-slice, or remove it.")
        })
    }

    /// The hosts in the pod's slice, or `None` if nothing in the pod tells.
    pub fn hosts(&self) -> Result<Option<u32>, Finding> {
        // A selector that matches no node is a fault whatever the annotations say.
        let pool = self.topology()?;
        let topology = self.annotated_topology()?.or(pool).or_else(|| self.partition_topology());
        if let Some(hosts) = self.stated_hosts()? {
            return Ok(Some(hosts));
        }
        let Some((topology, topology_path)) = topology else { return Ok(None) };
        hosts_in(&topology, self.chips()).map(Some).map_err(|error| {
            let (code, path, fix) = match error.has_too_many_hosts() {
                true => (TOPOLOGY_INVALID, topology_path, "Use a smaller topology.".into()),
                false => (CHIPS_PER_POD, self.first_chips_path(), self.chips_advice(&topology)),
            };
            code.error(&path, format!("{path} cannot make a slice: {error}.")).with_fix(fix)
        })
    }

    fn chips_advice(&self, topology: &Topology) -> String {
        let accelerator =
            self.accelerator().ok().flatten().and_then(|(name, _)| catalog::find(name));
        match accelerator.and_then(|known| known.host_sizes_for(topology).ok()?.first()) {
            Some(chips) => {
                format!("Ask for {} per pod, or change the topology.", count(*chips, "chip"))
            }
            None => "Ask for the chips of one host in each pod, or change the topology.".into(),
        }
    }

    /// The denial for a pod that names no topology.
    pub fn missing_topology(&self) -> Finding {
        let path = self.selector_path(TOPOLOGY);
        let problem = format!("{path} is not set, so the number of hosts in the slice is unknown.");
        TOPOLOGY_MISSING
            .error(&path, problem)
            .with_fix("Add that selector with the slice's shape, such as 4x4.")
    }
}

fn read_topology((text, path): (&str, FieldPath)) -> Result<(Topology, FieldPath), Finding> {
    let error = match text.parse() {
        Ok(topology) => return Ok((topology, path)),
        Err(error) => error,
    };
    check_filled_in(&path, text)?;
    let problem = format!("{path} is {text:?}, which {error}.");
    Err(match error {
        TopologyError::Misspelled(right) => TOPOLOGY_SPELLING
            .error(&path, problem)
            .with_fix(format!("Write {right}."))
            .with_mend(Mend::set(&path, right.to_string())),
        _ => TOPOLOGY_INVALID
            .error(&path, problem)
            .with_fix("Write the slice's shape, such as 4x4 or 2x2x2."),
    })
}
