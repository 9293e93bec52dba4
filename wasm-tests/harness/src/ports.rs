//! Ports for child processes to listen on.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// Below the range from which the kernel numbers outgoing connections.
const PORTS: Range<u32> = 20_000..32_000;

/// A loopback TCP port that no other caller gets, in any process, until this one ends.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let count = PORTS.end - PORTS.start;
    let first = std::process::id().wrapping_mul(97) % count;
    for _ in PORTS {
        let port = (PORTS.start + (first + TRIED.fetch_add(1, Ordering::Relaxed)) % count) as u16;
        // The UDP port of the same number is the lock, and the kernel frees it when we exit.
        let Ok(lock) = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)) else { continue };
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            std::mem::forget(lock);
            return port;
        }
    }
    panic!("no free port in {PORTS:?}")
}
