//! How a pool is paid for, and the selectors that say so.

use std::fmt;

use serde_json::{Map, Value};
use slicegate_k8s::Taint;
use slicegate_kit::object::items;
use slicegate_kit::{FieldPath, Finding};

use super::codes::NO_NODE_POOL;
use super::keys::{
    PROVISIONING_MODEL, QUEUED, RESERVATION_AFFINITY, RESERVATION_BLOCK, RESERVATION_SUBBLOCK,
};
use crate::TpuPod;
use crate::keys::{FLEX_START, RESERVATION_NAME, RESERVATION_PROJECT, SPOT};

const ANY_RESERVATION: &str = "any-reservation-then-fail";

const RESERVATION_KEYS: [&str; 5] = [
    RESERVATION_NAME,
    RESERVATION_PROJECT,
    RESERVATION_AFFINITY,
    RESERVATION_BLOCK,
    RESERVATION_SUBBLOCK,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capacity {
    OnDemand,
    /// The nodes get the spot taint only if the pod tolerates it.
    Spot {
        tainted: bool,
    },
    Reserved(Reservation),
    /// Any reservation that has room, and never on demand.
    AnyReservation,
}

/// It is shown as the path that GKE's API takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reservation {
    pub name: String,
    /// Set for a reservation that another project shares.
    pub project: Option<String>,
    pub block: Option<String>,
    pub subblock: Option<String>,
}

/// What one selector asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Model {
    /// On demand or reserved.
    Standard,
    Spot,
    Reserved,
    FlexStart,
}

impl Model {
    fn of(key: &str, value: &Value) -> Option<Self> {
        match key {
            PROVISIONING_MODEL if value == "standard" => Some(Self::Standard),
            PROVISIONING_MODEL if value == "spot" => Some(Self::Spot),
            SPOT => Some(Self::Spot),
            FLEX_START | QUEUED => Some(Self::FlexStart),
            _ => RESERVATION_KEYS.contains(&key).then_some(Self::Reserved),
        }
    }

    fn excludes(self, other: Self) -> bool {
        let is_standard = |model| matches!(model, Self::Standard | Self::Reserved);
        self != other && !(is_standard(self) && is_standard(other))
    }
}

/// Removes every selector for spot nodes or a reservation.
pub fn force_on_demand(selector: &mut Map<String, Value>) {
    selector
        .retain(|key, value| !matches!(Model::of(key, value), Some(Model::Spot | Model::Reserved)));
}

/// The keys that `new` has kept from `old`, although a selector that it gained rules them out.
pub fn superseded_selectors(old: &Value, new: &Map<String, Value>) -> Vec<String> {
    let (kept, gained): (Vec<_>, Vec<_>) = new.iter().partition(|(key, value)| old[key] == **value);
    let is_superseded = |key: &str, value: &Value| {
        gained.iter().any(|(new_key, new_value)| {
            let is_in_old_reservation = *new_key == RESERVATION_NAME
                && !old[RESERVATION_NAME].is_null()
                && [RESERVATION_BLOCK, RESERVATION_SUBBLOCK].contains(&key);
            let models = Model::of(key, value).zip(Model::of(new_key, new_value));
            is_in_old_reservation || models.is_some_and(|(kept, gained)| gained.excludes(kept))
        })
    };
    let superseded = kept.iter().filter(|(key, value)| is_superseded(key, value));
    superseded.map(|(key, _)| key.to_string()).collect()
}

impl Capacity {
    /// Selectors that contradict the result are left for the check of the fit.
    pub(super) fn of(tpu: &TpuPod, force_on_demand: bool) -> Result<Self, Finding> {
        let selected = |key| Ok(tpu.node_label(key)?.filter(|(value, _)| !value.is_empty()));
        let is = |key, wanted: &str| -> Result<Option<FieldPath>, Finding> {
            Ok(selected(key)?.filter(|(value, _)| *value == wanted).map(|(_, path)| path))
        };
        let spot = is(SPOT, "true")?.or(is(PROVISIONING_MODEL, "spot")?);
        let text = |key| -> Result<Option<String>, Finding> {
            Ok(selected(key)?.map(|(value, _)| value.into()))
        };
        match (spot, selected(RESERVATION_NAME)?) {
            (None, None)
                if !force_on_demand && is(RESERVATION_AFFINITY, ANY_RESERVATION)?.is_some() =>
            {
                Ok(Self::AnyReservation)
            }
            (None, None) => Ok(Self::OnDemand),
            (Some(path), _) | (_, Some((_, path))) if force_on_demand => Err(NO_NODE_POOL
                .error(&path, format!("{path} is set, but pools are forced to be on demand."))
                .with_fix(
                    "Remove it. With GCP_FORCE_ON_DEMAND, job-key's forceOnDemand does that for \
                     node selectors.",
                )),
            (Some(spot), Some((name, path))) => {
                let problem = format!(
                    "{spot} asks for spot nodes and {path} for the reservation {name:?}, but a \
                     pool cannot be both."
                );
                Err(NO_NODE_POOL.error(&path, problem).with_fix("Remove one of the two."))
            }
            (Some(_), None) => Ok(Self::Spot { tainted: tolerates_spot(tpu.object()) }),
            (None, Some((name, _))) => {
                let block = text(RESERVATION_BLOCK)?;
                Ok(Self::Reserved(Reservation {
                    name: name.into(),
                    project: text(RESERVATION_PROJECT)?,
                    subblock: text(RESERVATION_SUBBLOCK)?.filter(|_| block.is_some()),
                    block,
                }))
            }
        }
    }

    /// The node labels that GKE derives from it.
    pub(super) fn labels(&self) -> Vec<(&'static str, &str)> {
        let Self::Reserved(Reservation { name, project, block, subblock }) = self else {
            return match self {
                Self::OnDemand => vec![(PROVISIONING_MODEL, "standard")],
                Self::AnyReservation => {
                    vec![(PROVISIONING_MODEL, "standard"), (RESERVATION_AFFINITY, ANY_RESERVATION)]
                }
                _ => vec![(PROVISIONING_MODEL, "spot"), (SPOT, "true")],
            };
        };
        let parts = [
            (PROVISIONING_MODEL, Some("standard")),
            (RESERVATION_AFFINITY, Some("specific")),
            (RESERVATION_NAME, Some(name.as_str())),
            (RESERVATION_PROJECT, project.as_deref()),
            (RESERVATION_BLOCK, block.as_deref()),
            (RESERVATION_SUBBLOCK, subblock.as_deref()),
        ];
        parts.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}

fn tolerates_spot(pod: &Value) -> bool {
    Taint::new(SPOT, "true", "NoSchedule").is_tolerated_by(items(&pod["spec"]["tolerations"]))
}

impl fmt::Display for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.project
            .iter()
            .try_for_each(|project| write!(f, "projects/{project}/reservations/"))?;
        f.write_str(&self.name)?;
        self.block.iter().try_for_each(|block| write!(f, "/reservationBlocks/{block}"))?;
        self.subblock.iter().try_for_each(|part| write!(f, "/reservationSubBlocks/{part}"))
    }
}
