//! Reads and answers IPv4 packets.

use std::net::Ipv4Addr;

use etherparse::{IpNumber, Ipv4HeaderSlice, PacketBuilder, PacketBuilderStep, TcpHeader, TcpHeaderSlice};

const TIME_TO_LIVE: u8 = 64;

pub fn destination(packet: &[u8]) -> Option<Ipv4Addr> {
    Some(Ipv4HeaderSlice::from_slice(packet).ok()?.destination_addr())
}

/// The packets that end the connection of a TCP packet at both ends (RFC 9293, section 3.10.7).
pub fn resets(packet: &[u8]) -> Vec<Vec<u8>> {
    let Some((ip, tcp)) = headers(packet).filter(|(_, tcp)| !tcp.rst()) else { return Vec::new() };
    let reset = |(from, from_port), (to, to_port), sequence| {
        PacketBuilder::ipv4(from, to, TIME_TO_LIVE).tcp(from_port, to_port, sequence, 0).rst()
    };
    let (sender, receiver) = ((ip.source(), tcp.source_port()), (ip.destination(), tcp.destination_port()));
    let resets = if tcp.ack() {
        vec![reset(receiver, sender, tcp.acknowledgment_number()), reset(sender, receiver, tcp.sequence_number())]
    } else {
        // Only the first packet of a connection acknowledges nothing, and it counts as one byte.
        vec![reset(receiver, sender, 0).ack(tcp.sequence_number().wrapping_add(1))]
    };
    let bytes = |reset: PacketBuilderStep<TcpHeader>| {
        let mut bytes = Vec::new();
        reset.write(&mut bytes, &[]).expect("an empty packet fits");
        bytes
    };
    resets.into_iter().map(bytes).collect()
}

fn headers(packet: &[u8]) -> Option<(Ipv4HeaderSlice<'_>, TcpHeaderSlice<'_>)> {
    let ip = Ipv4HeaderSlice::from_slice(packet).ok().filter(|ip| ip.protocol() == IpNumber::TCP)?;
    let tcp = TcpHeaderSlice::from_slice(&packet[ip.slice().len()..]).ok()?;
    Some((ip, tcp))
}
