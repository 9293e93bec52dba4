//! The nodes, who is on them, and which pools can take a slice.

mod index;
mod obstacle;
mod place;
mod search;
mod unmatched;

pub(crate) use self::index::Nodes;
pub(crate) use self::obstacle::Obstacle;
pub(crate) use self::search::{Ask, Survey, SurveyKey};
