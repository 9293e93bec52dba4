//! The Wasm module. Its entry points are in the library.
#![no_main]

use tpu_limits as _;
