//! Ports for child processes to listen on.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::net::TcpSocket;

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
        if probe(port).is_ok() {
            std::mem::forget(lock);
            return port;
        }
    }
    panic!("no free port in {PORTS:?}")
}

/// Binds and never listens. A child that another thread forks holds a copy of the socket until it
/// runs its program, and a listening copy would keep the port from the server.
fn probe(port: u16) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_probe_finds_a_server_and_is_in_the_way_of_none() {
        let port = free_port();
        let _inherited = probe(port).unwrap();
        let _server = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
        assert_eq!(probe(port).unwrap_err().kind(), io::ErrorKind::AddrInUse);
    }
}
