//! The Wasm module. Its entry points are in the library.
#![no_main]

use katib_sidecar as _;
