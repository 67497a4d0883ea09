//! Carries packets from one namespace to another.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::thread;

use harness::{NodeId, NodeSet};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sched::{CloneFlags, unshare};

use super::interface;
use crate::error::{Concerning, Facility, Result};
use crate::sandbox::apart;
use crate::sync::lock;

const CLIENTS: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 254);
/// How soon the thread of a quiet link notices that it is unplugged, in milliseconds.
const NAP: u16 = 200;

fn address(node: NodeId) -> Ipv4Addr {
    Ipv4Addr::new(10, 77, 0, node.0 + 1)
}

/// What `{n}`, `{host}` and `{hosts}` stand for in the commands of `node` and of its clients.
pub fn placeholders(node: NodeId, all: NodeSet) -> Vec<(&'static str, String)> {
    let hosts: Vec<_> = all.iter().map(|node| address(node).to_string()).collect();
    vec![("n", node.0.to_string()), ("host", address(node).to_string()), ("hosts", hosts.join(","))]
}

/// A node's network namespace.
pub struct Link {
    pub namespace: File,
}

#[derive(Clone, Default)]
pub struct Switch(Arc<Mutex<Routes>>);

#[derive(Default)]
struct Routes {
    devices: HashMap<Ipv4Addr, Arc<File>>,
    /// From where to where packets are dropped.
    cuts: HashSet<(Ipv4Addr, Ipv4Addr)>,
}

impl Switch {
    /// A switch to which the caller's own namespace, where the clients run, is connected.
    pub fn new() -> Result<Self> {
        let switch = Self::default();
        switch.connect(CLIENTS, interface::create(CLIENTS)?);
        Ok(switch)
    }

    /// Gives `node` a new namespace, which knows none of its earlier connections.
    pub fn plug(&self, node: NodeId) -> Result<Link> {
        let (namespace, device) = apart(|| -> Result<_> {
            unshare(CloneFlags::CLONE_NEWNET).needing(Facility::Namespaces, "create a network namespace")?;
            let namespace = File::open("/proc/thread-self/ns/net").cannot("open a network namespace")?;
            Ok((namespace, interface::create(address(node))?))
        })?;
        self.connect(address(node), device);
        Ok(Link { namespace })
    }

    /// Once this returns, no packet from the present namespace of `node` arrives.
    pub fn unplug(&self, node: NodeId) {
        lock(&self.0).devices.remove(&address(node));
    }

    /// From now on, packets from the first of each pair to the second are dropped, and no others.
    pub fn set_cuts(&self, pairs: impl Iterator<Item = (NodeId, NodeId)>) {
        lock(&self.0).cuts = pairs.map(|(from, to)| (address(from), address(to))).collect();
    }

    fn connect(&self, own: Ipv4Addr, device: File) {
        let (switch, device) = (self.clone(), Arc::new(device));
        lock(&self.0).devices.insert(own, device.clone());
        thread::spawn(move || switch.forward(own, &device));
    }

    fn forward(&self, own: Ipv4Addr, device: &Arc<File>) {
        let mut packet = vec![0; 1 << 16];
        loop {
            let is_ready = poll(&mut [PollFd::new(device.as_fd(), PollFlags::POLLIN)], NAP) == Ok(1);
            let length = if is_ready { (&**device).read(&mut packet).unwrap_or(0) } else { 0 };
            let routes = lock(&self.0);
            if routes.devices.get(&own).is_none_or(|present| !Arc::ptr_eq(present, device)) {
                return;
            }
            let to = destination(&packet[..length]).filter(|&to| !routes.cuts.contains(&(own, to)));
            if let Some(other) = to.and_then(|to| routes.devices.get(&to)).cloned() {
                drop(routes);
                // A packet that cannot be delivered is lost, as on any network.
                let _ = (&*other).write(&packet[..length]);
            }
        }
    }
}

/// That of an IPv4 packet (RFC 791).
fn destination(packet: &[u8]) -> Option<Ipv4Addr> {
    let octets: [u8; 4] = packet.get(16..20).filter(|_| packet[0] >> 4 == 4)?.try_into().ok()?;
    Some(octets.into())
}
