//! Host names and IP addresses for peers.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use crate::actor::{Address, PeerId};
use crate::sim::MOST_PEERS;
use crate::socket::Reach;
use crate::tasks::station::{self, Station};

const FIRST: u32 = Ipv4Addr::new(10, 0, 0, 1).to_bits();

/// A peer's IP address.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{PeerId, tasks::net::{ip_of, peer_at}};
///
/// assert_eq!(ip_of(PeerId(2)).to_string(), "10.0.0.3");
/// assert_eq!(peer_at(ip_of(PeerId(2))), Some(PeerId(2)));
/// ```
pub fn ip_of(peer: impl Into<PeerId>) -> IpAddr {
    Ipv4Addr::from_bits(FIRST.wrapping_add(peer.into().0)).into()
}

/// The peer that an IP address stands for.
pub fn peer_at(ip: IpAddr) -> Option<PeerId> {
    let IpAddr::V4(ip) = ip.to_canonical() else { return None };
    ip.to_bits().checked_sub(FIRST).filter(|&number| number < MOST_PEERS).map(PeerId)
}

#[derive(Default)]
pub(crate) struct Names(BTreeMap<String, PeerId>);

impl Names {
    #[track_caller]
    pub fn add(&mut self, name: &str, peer: PeerId) {
        assert!(self.ip(name).is_err(), "the host name `{name}` is taken");
        self.0.insert(name.to_ascii_lowercase(), peer);
    }

    fn ip(&self, name: &str) -> io::Result<IpAddr> {
        let key = name.to_ascii_lowercase();
        let numbered = || key.strip_prefix("peer-")?.parse().ok().map(PeerId);
        let known = self.0.get(&key).copied().or_else(numbered).map(ip_of);
        let literal = || name.trim_matches(['[', ']']).parse().ok();
        let own = (key == "localhost").then_some(Ipv4Addr::LOCALHOST.into());
        let unknown = || io::Error::other(format!("no peer has the host name `{name}`"));
        known.or(own).or_else(literal).ok_or_else(unknown)
    }
}

/// What names a host and a port, as in tokio: `"server:80"`, `("server", 80)` or a `SocketAddr`.
pub trait ToSocketAddrs {
    /// The one address that it stands for. Only a peer's own code can look a name up.
    fn resolve(&self) -> io::Result<SocketAddr>;
}

/// Looks a host name up, which takes no time and never fails by a fault.
pub async fn lookup_host(host: impl ToSocketAddrs) -> io::Result<impl Iterator<Item = SocketAddr>> {
    look_up(host).await.map(std::iter::once)
}

/// Every call that takes an address begins here, so a loop that tries one again lets time pass.
pub(super) async fn look_up(host: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    let address = host.resolve();
    tokio::task::coop::consume_budget().await;
    address
}

impl ToSocketAddrs for str {
    fn resolve(&self) -> io::Result<SocketAddr> {
        let parts =
            self.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
        let invalid =
            || io::Error::new(ErrorKind::InvalidInput, format!("`{self}` is no HOST:PORT"));
        parts.ok_or_else(invalid)?.resolve()
    }
}

impl ToSocketAddrs for (&str, u16) {
    fn resolve(&self) -> io::Result<SocketAddr> {
        Ok((station::with(|station| station.host.names.borrow().ip(self.0))?, self.1).into())
    }
}

impl ToSocketAddrs for String {
    fn resolve(&self) -> io::Result<SocketAddr> {
        self.as_str().resolve()
    }
}

impl ToSocketAddrs for (String, u16) {
    fn resolve(&self) -> io::Result<SocketAddr> {
        (self.0.as_str(), self.1).resolve()
    }
}

impl<T: ToSocketAddrs + ?Sized> ToSocketAddrs for &T {
    fn resolve(&self) -> io::Result<SocketAddr> {
        (**self).resolve()
    }
}

macro_rules! literals {
    ($($literal:ty),*) => {$(
        impl ToSocketAddrs for $literal {
            fn resolve(&self) -> io::Result<SocketAddr> {
                Ok((*self).into())
            }
        }
    )*};
}

literals!(SocketAddr, SocketAddrV4, SocketAddrV6, (IpAddr, u16), (Ipv4Addr, u16), (Ipv6Addr, u16));

impl Station {
    /// Whom a socket that is bound to an address hears.
    pub(super) fn reach_of(&self, ip: IpAddr) -> io::Result<Reach> {
        match ip {
            _ if ip.is_loopback() => Ok(Reach::Itself),
            _ if ip.is_unspecified() || peer_at(ip) == Some(self.birth.peer()) => Ok(Reach::Anyone),
            _ => Err(ErrorKind::AddrNotAvailable.into()),
        }
    }

    pub(super) fn address_of(&self, ip: IpAddr) -> io::Result<Address> {
        if ip.is_loopback() || ip.is_unspecified() {
            return Ok(self.birth.address());
        }
        let words = || format!("no peer has the address {ip}");
        Ok(peer_at(ip)
            .ok_or_else(|| io::Error::new(ErrorKind::NetworkUnreachable, words()))?
            .address())
    }

    /// The two ends of an exchange with a peer, this one's first.
    pub(super) fn ips_with(&self, other: Address) -> [IpAddr; 2] {
        let me = self.birth.address();
        [me, other]
            .map(|it| if other == me { Ipv4Addr::LOCALHOST.into() } else { ip_of(PeerId::at(it)) })
    }
}
