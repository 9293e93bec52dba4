//! The Wasm module. Its entry points are in the library.
#![no_main]

use slice_selector as _;
