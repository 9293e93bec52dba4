//! The Wasm module. Its entry points are in the library.
#![no_main]

use job_key as _;
