use std::fmt;

use crate::{Topology, count};

/// The most hosts in a slice. Nothing is allocated for a slice before this is checked.
pub const MAX_HOSTS: u32 = 16_384;

/// Why pods of that size cannot fill a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShapeError {
    topology: Topology,
    chips_per_pod: u64,
}

/// The number of hosts in a slice. One pod fills one host.
pub fn hosts_in(topology: &Topology, chips_per_pod: u64) -> Result<u32, ShapeError> {
    let hosts = topology.chips().checked_div(chips_per_pod);
    hosts
        .filter(|_| topology.chips().is_multiple_of(chips_per_pod))
        .and_then(|hosts| u32::try_from(hosts).ok())
        .filter(|hosts| *hosts <= MAX_HOSTS)
        .ok_or_else(|| ShapeError { topology: topology.clone(), chips_per_pod })
}

impl ShapeError {
    pub fn has_too_many_hosts(&self) -> bool {
        self.chips_per_pod > 0 && self.topology.chips().is_multiple_of(self.chips_per_pod)
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (chips, per_pod) = (self.topology.chips(), self.chips_per_pod);
        write!(f, "topology {} is {}, ", self.topology, count(chips, "chip"))?;
        if self.has_too_many_hosts() {
            let hosts = chips / per_pod;
            write!(f, "so {hosts} hosts at {per_pod} per pod, past the limit of {MAX_HOSTS} hosts")
        } else if per_pod > chips {
            write!(f, "fewer than the {per_pod} that one pod asks for")
        } else {
            write!(f, "which {per_pod} chips per pod do not divide")
        }
    }
}

impl std::error::Error for ShapeError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(topology: &str, chips_per_pod: u64) -> Result<u32, String> {
        hosts_in(&topology.parse().unwrap(), chips_per_pod).map_err(|error| error.to_string())
    }

    #[test]
    fn the_request_decides_between_two_layouts() {
        assert_eq!((hosts("2x4", 8), hosts("2x4", 4)), (Ok(1), Ok(2)));
    }

    #[test]
    fn nothing_is_rounded() {
        assert!(hosts("2x2", 8).unwrap_err().ends_with("fewer than the 8 that one pod asks for"));
        assert!(hosts("4x4", 3).unwrap_err().ends_with("which 3 chips per pod do not divide"));
        assert!(hosts("4x4", 0).unwrap_err().ends_with("which 0 chips per pod do not divide"));
    }

    #[test]
    fn the_host_limit_is_inclusive() {
        assert_eq!(hosts("256x256", 4), Ok(MAX_HOSTS));
        assert!(hosts("256x257", 4).unwrap_err().ends_with("past the limit of 16384 hosts"));
    }
}
