//! A bare HTTP/1.1 client. Unlike `hey` it hands over every answer, and one CPU can outrun a server.

use std::io;
use std::sync::{Arc, LazyLock};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use slicegate_harness::Authority;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

static CONNECTOR: LazyLock<TlsConnector> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    let authority = CertificateDer::from_pem_slice(Authority::shared().pem().as_bytes());
    roots.add(authority.expect("PEM")).expect("a certificate");
    #[allow(deprecated, reason = "the harness has installed the provider")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    Arc::new(config).into()
});

/// A whole POST, ready to be sent many times.
pub fn post(route: &str, content_type: &str, body: &str) -> Vec<u8> {
    let head = format!("POST {route} HTTP/1.1\r\nhost: localhost\r\ncontent-type: {content_type}");
    format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into()
}

/// Runs clients on this thread alone.
pub fn on_one_thread<T>(clients: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("a runtime")
        .block_on(clients)
}

pub struct Connection {
    stream: BufReader<TlsStream<TcpStream>>,
    buffer: String,
}

impl Connection {
    pub async fn open(port: u16) -> Self {
        Self::try_open(port).await.expect("a connection")
    }

    pub async fn try_open(port: u16) -> io::Result<Self> {
        let socket = TcpStream::connect(("127.0.0.1", port)).await?;
        socket.set_nodelay(true)?;
        let stream = CONNECTOR.connect("localhost".try_into().expect("a name"), socket).await?;
        Ok(Self { stream: BufReader::new(stream), buffer: String::new() })
    }

    /// The status and the body.
    pub async fn send(&mut self, request: &[u8]) -> (u16, &str) {
        self.write(request).await.expect("an open connection");
        self.read().await.expect("an answer")
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes).await?;
        self.stream.flush().await
    }

    pub async fn read(&mut self) -> io::Result<(u16, &str)> {
        self.buffer.clear();
        while !self.buffer.ends_with("\r\n\r\n") {
            if self.stream.read_line(&mut self.buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let status = self.buffer[9..12].parse().expect("a status");
        let length = self
            .buffer
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        self.buffer.clear();
        let mut body = (&mut self.stream).take(length.expect("a length"));
        body.read_to_string(&mut self.buffer).await?;
        Ok((status, &self.buffer))
    }
}
