use hawser_model::BackendId;

use crate::encoding::backends;
use crate::encoding::contract::HopField;
use crate::request_log::ProxyError;

/// What the rules tell the relay about a request. The header goes on unchanged to the exit.
#[derive(Debug, PartialEq, Eq)]
pub struct Hop {
    pub namespace: String,
    pub body_limit: u64,
    /// A short body need not be held back to learn its length.
    pub stream: bool,
}

impl Hop {
    pub const HEADER: &str = "x-hawser-hop";
    /// The header of a response that says how the request went, for its log line.
    pub const REPORT_HEADER: &str = "x-hawser-upstream";

    pub fn parse(value: &str) -> Option<Self> {
        let field = |field: HopField| value.split('|').nth(field as usize);
        Some(Self {
            namespace: field(HopField::Namespace)?.to_owned(),
            body_limit: field(HopField::Limit)?.parse().ok()?,
            stream: field(HopField::Stream)? == "1",
        })
    }

    /// The header's value for a request of the agent's own.
    pub fn to_backend(backend: &BackendId) -> String {
        backends::name(backend)
    }

    /// The report for a request that the relay answers itself.
    pub fn report(error: ProxyError) -> String {
        format!("|PR|0|{}", error.label())
    }
}
