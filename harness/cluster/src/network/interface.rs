//! Sets up the interfaces of the calling thread's network namespace, as netdevice(7) and the kernel's tuntap page say.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;

use nix::libc::{self, __c_anonymous_ifr_ifru as Setting, c_char, c_short, c_ulong};

use crate::error::{Concerning, Facility, Result};

const NAME: &str = "eth0";
const NETMASK: Ipv4Addr = Ipv4Addr::new(255, 255, 255, 0);

/// Brings up loopback and a TUN device with this `address`. Each read or write of the file is one IP packet.
pub fn create(address: Ipv4Addr) -> Result<File> {
    let tun =
        File::options().read(true).write(true).open("/dev/net/tun").needing(Facility::Tun, "open /dev/net/tun")?;
    let configure = || -> io::Result<()> {
        control(&tun, libc::TUNSETIFF as c_ulong, NAME, flags(libc::IFF_TUN | libc::IFF_NO_PI))?;
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        control(&socket, libc::SIOCSIFADDR, NAME, inet(address))?;
        control(&socket, libc::SIOCSIFNETMASK, NAME, inet(NETMASK))?;
        ["lo", NAME].iter().try_for_each(|name| control(&socket, libc::SIOCSIFFLAGS, name, flags(libc::IFF_UP)))
    };
    configure().needing(Facility::Tun, "set up a TUN device")?;
    Ok(tun)
}

fn flags(flags: i32) -> Setting {
    Setting { ifru_flags: flags as c_short }
}

fn inet(address: Ipv4Addr) -> Setting {
    // After the family come two bytes of port, and then the address.
    let byte = |at: usize| address.octets().get(at.wrapping_sub(2)).map_or(0, |&byte| byte as c_char);
    Setting { ifru_addr: libc::sockaddr { sa_family: libc::AF_INET as _, sa_data: std::array::from_fn(byte) } }
}

#[expect(unsafe_code, reason = "these requests have no safe wrapper")]
fn control(file: &impl AsRawFd, request: c_ulong, name: &str, setting: Setting) -> io::Result<()> {
    let ifr_name = std::array::from_fn(|at| name.as_bytes().get(at).map_or(0, |&byte| byte as c_char));
    let mut argument = libc::ifreq { ifr_name, ifr_ifru: setting };
    // SAFETY: each request that this file makes takes a pointer to an `ifreq`, and does not keep it.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), request as _, &raw mut argument) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
