//! The Wasm module. Its entry points are in the library.
#![no_main]

use ray_topology as _;
