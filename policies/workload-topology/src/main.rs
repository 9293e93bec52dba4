//! The Wasm module. Its entry points are in the library.
#![no_main]

use workload_topology as _;
