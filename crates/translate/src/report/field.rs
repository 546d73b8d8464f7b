use std::cmp::Ordering;
use std::fmt;

/// Where a problem lies. It prints as `kubectl explain` or the command line would name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// An annotation, with its prefix as it was written.
    Annotation(String),
    /// A path below `spec`, such as `rules[0].host`.
    Spec(String),
    /// A key of a ConfigMap's `data`.
    Data(String),
    Flag(Flag),
}

/// The flags that name an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    ConfigMap,
    TcpServices,
    UdpServices,
    DefaultCertificate,
    DefaultBackend,
}

impl Field {
    pub fn spec(path: impl fmt::Display) -> Self {
        Self::Spec(path.to_string())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Annotation(name) => write!(f, "metadata.annotations[{}]", name.escape_debug()),
            Self::Spec(path) => write!(f, "spec.{path}"),
            Self::Data(key) => write!(f, "data[{}]", key.escape_debug()),
            Self::Flag(Flag::ConfigMap) => f.write_str("--configmap"),
            Self::Flag(Flag::TcpServices) => f.write_str("--tcp-services-configmap"),
            Self::Flag(Flag::UdpServices) => f.write_str("--udp-services-configmap"),
            Self::Flag(Flag::DefaultCertificate) => f.write_str("--default-ssl-certificate"),
            Self::Flag(Flag::DefaultBackend) => f.write_str("--default-backend-service"),
        }
    }
}

/// Fields sort as they print, so that reports list them in alphabetical order.
impl Ord for Field {
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_string().cmp(&other.to_string())
    }
}

impl PartialOrd for Field {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
