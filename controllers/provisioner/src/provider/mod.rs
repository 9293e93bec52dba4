//! Where node pools come from.

mod api;
mod gke;
mod metadata;
mod mock;
mod reconnecting;
mod wire;

pub use self::api::{OperationProgress, Provider, ProviderError};
pub use self::gke::GkeProvider;
pub use self::mock::Mock;
pub use self::reconnecting::Reconnecting;
