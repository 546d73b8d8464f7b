//! The validating webhook. It tries an edit out on the controller's own translator, in memory, and
//! whenever it cannot tell, it lets the edit through.

mod certificate;
mod review;
mod server;

pub use certificate::CertificateSource;
pub use server::Config;
pub(crate) use server::start;
