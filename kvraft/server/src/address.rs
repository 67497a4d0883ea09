//! Where a node listens.

use std::net::{TcpStream, ToSocketAddrs};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub const DEFAULT: &str = "127.0.0.1:7000";

/// A host and a port. A name is looked up at each connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address(String);

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        match text.trim().rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            None if !text.trim().is_empty() => Ok(Self(format!("{}:7000", text.trim()))),
            Some((host, port)) if !host.is_empty() && port.parse::<u16>().is_ok() => Ok(Self(text.trim().to_owned())),
            _ => Err("expected HOST or HOST:PORT"),
        }
    }
}

impl Address {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A connection on which no step takes longer than `limit`.
    pub fn connect(&self, limit: Duration) -> io::Result<TcpStream> {
        let first = Err(io::ErrorKind::AddrNotAvailable.into());
        let stream = self
            .0
            .to_socket_addrs()?
            .fold(first, |done, to| done.or_else(|_| TcpStream::connect_timeout(&to, limit)))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(limit))?;
        stream.set_write_timeout(Some(limit))?;
        Ok(stream)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
