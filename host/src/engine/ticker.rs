use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// How long a busy module keeps its thread before other requests get a turn.
const TICK: Duration = Duration::from_millis(10);

/// Advances the engine's epoch until it is dropped.
pub struct Ticker {
    _stop: Sender<()>,
}

impl Ticker {
    pub fn start(engine: wasmtime::Engine) -> std::io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        std::thread::Builder::new().name("epochs".into()).spawn(move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                engine.increment_epoch();
            }
        })?;
        Ok(Self { _stop: stop })
    }
}
