//! Carries packets from one namespace to another.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use harness::{NodeId, Random};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sched::{CloneFlags, unshare};

use super::courier::Courier;
use super::interface;
use super::link::Link;
use super::packet::{destination, resets};
use crate::error::{Concerning, Facility, Result};
use crate::sandbox::apart;
use crate::sync::lock;

pub const CLIENTS: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 254);
/// How soon the thread of a quiet link notices that it is unplugged, in milliseconds.
const NAP: u16 = 200;
/// Further packets are lost, as when a queue is full.
const MOST_HELD: usize = 4096;

pub fn address(node: NodeId) -> Ipv4Addr {
    Ipv4Addr::new(10, 77, 0, node.0 + 1)
}

/// What happens to the packets from one address to another. Of two troubles the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    /// Each takes from half of this time to all of it, so that one may overtake another.
    Slow(Duration),
    Cut(Cut),
}

/// What becomes of the packets on a link that is cut. TCP hides plain losses from a program, and is then slow to resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    /// They all arrive at once when the link is mended.
    Hold,
    Drop,
    /// They are lost with their connection, as when a proxy restarts.
    Reset,
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Drop => "dropping packets",
            Self::Reset => "resetting connections",
            Self::Hold => "holding packets back",
        })
    }
}

#[derive(Clone)]
pub struct Switch {
    routes: Arc<Mutex<Routes>>,
    courier: Arc<Courier>,
}

struct Routes {
    devices: HashMap<Ipv4Addr, Arc<File>>,
    troubles: Vec<(Ipv4Addr, Ipv4Addr, Trouble)>,
    /// The packets that wait for a link to be mended, each with its sender.
    held: Vec<(Ipv4Addr, Vec<u8>)>,
    random: Random,
}

impl Routes {
    fn trouble(&self, sender: Ipv4Addr, packet: &[u8]) -> Option<Trouble> {
        let receiver = destination(packet)?;
        let on_its_way = self.troubles.iter().filter(|(from, to, _)| *from == sender && *to == receiver);
        on_its_way.map(|(.., trouble)| *trouble).max()
    }
}

impl Switch {
    /// A switch to which the caller's own namespace, where the clients run, is connected.
    pub fn new(random: Random) -> Result<Self> {
        let routes = Routes { devices: HashMap::new(), troubles: Vec::new(), held: Vec::new(), random };
        let routes = Arc::new(Mutex::new(routes));
        let own = routes.clone();
        let switch = Self { routes, courier: Arc::new(Courier::new(move |packet| deliver(&own, packet))) };
        switch.connect(CLIENTS, interface::create(CLIENTS)?);
        Ok(switch)
    }

    /// Gives `node` a new namespace, which knows none of its earlier connections.
    pub fn plug(&self, node: NodeId) -> Result<Link> {
        let (link, device) = apart(|| -> Result<_> {
            unshare(CloneFlags::CLONE_NEWNET).needing(Facility::Namespaces, "create a network namespace")?;
            Ok((Link::current()?, interface::create(address(node))?))
        })?;
        self.connect(address(node), device);
        Ok(link)
    }

    /// No packet that the present namespace of `node` sends after this arrives.
    pub fn unplug(&self, node: NodeId) {
        lock(&self.routes).devices.remove(&address(node));
    }

    /// From now on, packets from the first address of each to the second have that trouble, and no others have any.
    pub fn set_troubles(&self, troubles: Vec<(Ipv4Addr, Ipv4Addr, Trouble)>) {
        let mut routes = lock(&self.routes);
        if routes.troubles != troubles {
            routes.troubles = troubles;
            let held = std::mem::take(&mut routes.held);
            drop(routes);
            held.iter().for_each(|(sender, packet)| self.carry(*sender, packet));
        }
    }

    fn connect(&self, own: Ipv4Addr, device: File) {
        let (switch, device) = (self.clone(), Arc::new(device));
        lock(&self.routes).devices.insert(own, device.clone());
        thread::spawn(move || switch.forward(own, &device));
    }

    fn forward(&self, own: Ipv4Addr, device: &Arc<File>) {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let is_ready = poll(&mut [PollFd::new(device.as_fd(), PollFlags::POLLIN)], NAP) == Ok(1);
            let length = if is_ready { (&**device).read(&mut buffer).unwrap_or(0) } else { 0 };
            if lock(&self.routes).devices.get(&own).is_none_or(|present| !Arc::ptr_eq(present, device)) {
                return;
            }
            self.carry(own, &buffer[..length]);
        }
    }

    fn carry(&self, sender: Ipv4Addr, packet: &[u8]) {
        let mut routes = lock(&self.routes);
        match routes.trouble(sender, packet) {
            None => {
                drop(routes);
                deliver(&self.routes, packet);
            }
            Some(Trouble::Slow(most)) => {
                self.courier.send(packet, most * routes.random.between(500, 1000) as u32 / 1000);
            }
            Some(Trouble::Cut(Cut::Reset)) => {
                resets(packet).iter().for_each(|reset| self.courier.send(reset, Duration::ZERO));
            }
            Some(Trouble::Cut(Cut::Hold)) if routes.held.len() < MOST_HELD => {
                routes.held.push((sender, packet.to_vec()))
            }
            Some(Trouble::Cut(Cut::Hold | Cut::Drop)) => {}
        }
    }
}

/// A packet that cannot be delivered is lost, as on any network.
fn deliver(routes: &Mutex<Routes>, packet: &[u8]) {
    let device = destination(packet).and_then(|to| lock(routes).devices.get(&to).cloned());
    if let Some(device) = device {
        let _ = (&*device).write(packet);
    }
}
