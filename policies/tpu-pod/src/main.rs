//! The Wasm module. Its entry points are in the library.
#![no_main]

use tpu_pod as _;
