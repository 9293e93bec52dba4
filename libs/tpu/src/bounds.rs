//! What keeps the hosts of a slice together.

use crate::TpuPod;
use crate::keys::TPU_SLICE;

/// Which nodes make one slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// A whole node pool.
    Pool,
    /// Some hosts of a node pool, which other slices may share.
    PartOfPool,
    /// The nodes that Kueue's topology-aware scheduling assigns.
    Kueue,
    /// The nodes of a Slice object, which may lie in several pools.
    Slice,
}

impl TpuPod<'_> {
    /// A value that cannot be read counts as absent; [`TpuPod::hosts`] reports it.
    pub fn bounds(&self) -> Bounds {
        let pool = self.topology().ok().flatten().map(|(topology, _)| topology);
        let own = self.slice_topology().ok().flatten().map(|(topology, _)| topology);
        if self.selects(TPU_SLICE) || (pool.is_none() && own.is_some()) {
            return Bounds::Slice;
        }
        if self.is_placed_by_kueue() {
            return Bounds::Kueue;
        }
        let chips = match self.stated_hosts() {
            Ok(Some(hosts)) => Some(self.chips().saturating_mul(hosts.into())),
            _ => own.map(|own| own.chips()),
        };
        if chips == pool.map(|pool| pool.chips()) { Bounds::Pool } else { Bounds::PartOfPool }
    }
}
