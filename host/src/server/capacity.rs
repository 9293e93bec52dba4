//! How much the server takes on. With the default of `--max-in-flight`, these add up to less than
//! 512 MiB; docs/serve.md has the sum.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The figures below are for each so many requests in flight.
const PER_REQUESTS: usize = 128;
const CONNECTIONS: usize = 1024;
const BODY_BYTES: usize = 64 << 20;
const EVALUATION_BYTES: usize = 192 << 20;

pub const ADMIN_CONNECTIONS: usize = 64;
/// For logs, certificates, watches and registries.
const OTHER_FILES: usize = 64;

pub struct ServerCapacity {
    pub connections: usize,
    /// For reviews that arrive, wait or are judged, and for answers that are not sent yet.
    pub body_bytes: usize,
    /// For instances, and what they read from the cluster.
    pub evaluation_bytes: usize,
    /// Half of the instances stay free for requests that need no context.
    pub api_calls: usize,
}

impl ServerCapacity {
    /// Also raises the soft limit of open files to the hard one.
    pub fn new(max_in_flight: usize) -> Self {
        let (scale, api_calls) = (max_in_flight.div_ceil(PER_REQUESTS), max_in_flight.div_ceil(2));
        let maximum = getrlimit(Resource::Nofile).maximum;
        // Where that is refused, the lower limit is heeded.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        let files = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |files| files as usize);
        let spare =
            files.saturating_sub(ADMIN_CONNECTIONS + OTHER_FILES + api_calls).max(files / 4);
        Self {
            connections: spare.min(scale * CONNECTIONS),
            body_bytes: scale * BODY_BYTES,
            evaluation_bytes: scale * EVALUATION_BYTES,
            api_calls,
        }
    }
}
