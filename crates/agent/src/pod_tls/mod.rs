//! Makes the TLS connections to pods whose certificates must hold one of several names. HAProxy can
//! check only the name that it sends as the SNI.
//!
//! Each such server of HAProxy is a Unix socket here, named for the backend's mode and the pod. A
//! socket never changes its meaning, so HAProxy may reuse connections as usual. HAProxy does not
//! know the pod's address, so it cannot reach the pod unverified. A PROXY header could name the pod
//! too, but HAProxy would then share no connection between clients.

mod connector;
mod pod;
mod relay;
mod verifier;

pub use relay::TlsRelay;
