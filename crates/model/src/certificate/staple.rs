use std::sync::Arc;
use std::time::SystemTime;

/// An OCSP response that a certificate's issuer has signed, to be sent with that certificate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Staple {
    pub der: Arc<[u8]>,
    /// When the proxy stops sending it.
    pub usable_until: SystemTime,
}

impl Staple {
    pub fn is_usable(&self) -> bool {
        SystemTime::now() < self.usable_until
    }
}
