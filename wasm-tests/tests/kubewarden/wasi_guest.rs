//! A waPC policy for `wasm32-wasip1`, which a test compiles with plain `rustc`. It tries what the
//! standard library offers, and denies every request with what it found.

use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::time::{Instant, SystemTime};
use std::{env, fs};

#[link(wasm_import_module = "wapc")]
unsafe extern "C" {
    fn __guest_request(operation: *mut u8, payload: *mut u8);
    fn __guest_response(reply: *const u8, length: usize);
}

#[unsafe(no_mangle)]
extern "C" fn __guest_call(operation_length: usize, payload_length: usize) -> i32 {
    let (mut operation, mut payload) = (vec![0; operation_length], vec![0; payload_length]);
    // SAFETY: the buffers have the lengths that the host gave.
    unsafe { __guest_request(operation.as_mut_ptr(), payload.as_mut_ptr()) };
    let reply = match &operation[..] {
        b"protocol_version" => r#""v1""#.into(),
        b"validate_settings" => r#"{"valid": true}"#.into(),
        _ if String::from_utf8_lossy(&payload).contains("quitter") => std::process::exit(3),
        _ => format!(r#"{{"accepted": false, "message": {:?}}}"#, findings()),
    };
    // SAFETY: the host copies the reply before it returns.
    unsafe { __guest_response(reply.as_ptr(), reply.len()) };
    1
}

fn findings() -> String {
    let started = Instant::now();
    println!("to stdout");
    eprintln!("to {}", "stderr".repeat(10_000));
    format!(
        r#"{{"arguments": {}, "variables": {}, "reads": {}, "lists": {}, "writes": {},
            "now": {}, "ticks": {}, "random": {}}}"#,
        env::args().count(),
        env::vars().count(),
        fs::read("module.wasm").is_ok(),
        fs::read_dir(".").is_ok(),
        fs::write("written", "").is_ok(),
        SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs(),
        Instant::now() > started,
        RandomState::new().hash_one(0),
    )
}

/// With a `main`, the module has a `_start` to run first, as TinyGo's do.
fn main() {
    std::process::exit(0)
}
