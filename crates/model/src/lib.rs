//! The proxy that Hawser wants: listeners, hosts, routes, policies, backends and certificates.
//! [`evaluate`] says what such a proxy does with a request.
//!
//! Every string in here was checked when its type was built, so whoever prints a model into a
//! configuration or a command never has to distrust it.

mod address;
mod backend;
mod candidate;
mod certificate;
mod ciphers;
mod condition;
pub mod evaluation;
mod header;
mod host;
mod host_name;
mod listener;
mod model;
mod name;
mod origin;
mod path;
mod pattern;
mod pattern_table;
pub mod policy;
mod request;
mod response;
mod route;
mod route_table;
pub mod script;
pub mod settings;
mod shared;
mod socket;
pub mod tracing;

pub use address::may_reach;
pub use backend::{
    AlternativeName, Backend, BackendId, BackendMode, BackendTls, Balance, Protocol, Retry, RetryOn,
};
pub use candidate::{Candidate, Rule};
pub use certificate::{
    CaBundle, Certificate, CertificateId, InvalidCaBundle, InvalidCertificate, Staple,
};
pub use ciphers::{Ciphers, TlsVersion};
pub use condition::{Condition, Expected};
pub use evaluation::evaluate;
pub use header::{HeaderName, HeaderValue, InvalidHeader};
pub use host::{Host, HostId, HostListener, HostTable, ListenerMode};
pub use host_name::{HostName, InvalidHostName};
pub use ipnet::IpNet;
pub use listener::{
    ClientAuthorities, GatewayPort, HttpListener, ListenerTls, Listeners, TcpService,
};
pub use model::{Model, Rejected, Touched};
pub use name::{InvalidName, Name, QualifiedName};
pub use origin::{Origin, OriginKind};
pub use path::{InvalidPath, PathMatch, UrlPath};
pub use pattern::{Case, InvalidPattern, Pattern, TooComplex};
pub use pattern_table::{PatternRoute, PatternTable, Rewrite};
pub use policy::Policy;
pub use request::{Fact, Request, encode_path};
pub use response::Response;
pub use route::{Choice, Route, Split, Target};
pub use route_table::RouteTable;
pub use settings::Settings;
pub use shared::{Digest, Shared};
pub use socket::{Socket, SocketPools, SocketProtocol};
