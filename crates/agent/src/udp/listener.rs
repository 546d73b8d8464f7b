//! A UDP socket that answers from the address that each client sent to.
//!
//! On a socket for all addresses, the kernel would choose the source by its routes. Neither the
//! client nor a NAT on the way would then know the reply.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsRawFd;

use hawser_model::Socket;
use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, SockaddrStorage, recvmsg, sendmsg, setsockopt,
    sockopt,
};
use socket2::{Domain, Type};
use tokio::io::Interest;
use tokio::net::UdpSocket;

/// No datagram is larger.
pub const MAX_DATAGRAM_BYTES: usize = 1 << 16;
/// Room for a burst from many clients. The kernel caps this at `net.core.rmem_max`.
const RECEIVE_BUFFER_BYTES: usize = 1 << 20;

pub struct Listener(UdpSocket);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Client {
    address: SocketAddr,
    /// Our own address, as the client wrote it.
    sent_to: IpAddr,
}

impl Listener {
    pub fn bind(socket: &Socket, has_ipv6: bool) -> io::Result<Self> {
        let any =
            if has_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
        let address = SocketAddr::new(socket.address.unwrap_or(any), socket.port);
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            // IPv4 clients then appear with mapped addresses, in the control messages too.
            socket.set_only_v6(false)?;
            setsockopt(&socket, sockopt::Ipv6RecvPacketInfo, &true)?;
        } else {
            setsockopt(&socket, sockopt::Ipv4PacketInfo, &true)?;
        }
        socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        Ok(Self(UdpSocket::from_std(socket.into())?))
    }

    /// Waits until `read`, which is to call [`Self::try_receive`], no longer would block. So no
    /// buffer is held while waiting.
    pub async fn when_readable<T>(&self, read: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        self.0.async_io(Interest::READABLE, read).await
    }

    pub fn try_receive<'a>(&self, buffer: &'a mut [u8]) -> io::Result<(Client, &'a [u8])> {
        let (mut control, mut buffers) = (nix::cmsg_space!(in6_pktinfo), [IoSliceMut::new(buffer)]);
        let message = recvmsg::<SockaddrStorage>(
            self.0.as_raw_fd(),
            &mut buffers,
            Some(&mut control),
            MsgFlags::empty(),
        )?;
        let sent_to = message.cmsgs()?.find_map(|control| match control {
            ControlMessageOwned::Ipv4PacketInfo(info) => {
                Some(IpAddr::from(info.ipi_spec_dst.s_addr.to_ne_bytes()))
            }
            ControlMessageOwned::Ipv6PacketInfo(info) => Some(IpAddr::from(info.ipi6_addr.s6_addr)),
            _ => None,
        });
        let address = message.address.and_then(|address| {
            let v4 = address.as_sockaddr_in().map(|it| SocketAddr::from(*it));
            v4.or(address.as_sockaddr_in6().map(|it| SocketAddr::from(*it)))
        });
        let (address, sent_to) = address.zip(sent_to).ok_or(io::ErrorKind::InvalidData)?;
        let length = message.bytes;
        Ok((Client { address, sent_to }, buffer.get(..length).unwrap_or_default()))
    }

    /// Fails if the socket's buffer is full, and never waits.
    pub fn send(&self, client: &Client, datagram: &[u8]) -> io::Result<()> {
        let send = |source| {
            let (data, to) = ([IoSlice::new(datagram)], SockaddrStorage::from(client.address));
            sendmsg(self.0.as_raw_fd(), &data, &[source], MsgFlags::empty(), Some(&to))
        };
        match client.sent_to {
            IpAddr::V4(ip) => send(ControlMessage::Ipv4PacketInfo(&in_pktinfo {
                ipi_ifindex: 0,
                ipi_spec_dst: in_addr { s_addr: u32::from_ne_bytes(ip.octets()) },
                ipi_addr: in_addr { s_addr: 0 },
            }))?,
            IpAddr::V6(ip) => send(ControlMessage::Ipv6PacketInfo(&in6_pktinfo {
                ipi6_ifindex: 0,
                ipi6_addr: in6_addr { s6_addr: ip.octets() },
            }))?,
        };
        Ok(())
    }
}
