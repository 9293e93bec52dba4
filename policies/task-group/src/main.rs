//! The Wasm module. Its entry points are in the library.
#![no_main]

use task_group as _;
