use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::BackendId;

use crate::encoding::contract::HopField;
use crate::encoding::servers::Server;
use crate::encoding::{backends, policies};
use crate::request_log::ProxyError;

/// What the rules tell the relay about a request. The header goes on unchanged to the exit.
#[derive(Debug, PartialEq, Eq)]
pub struct Hop {
    pub namespace: String,
    pub body_limit: u64,
    /// A short body need not be held back to learn its length.
    pub stream: bool,
    /// The path and query, for which the request itself has only `/`.
    pub target: Vec<u8>,
}

impl Hop {
    pub const HEADER: &str = "x-hawser-hop";
    /// The header of a response that says how the request went, for its log line.
    pub const REPORT_HEADER: &str = "x-hawser-upstream";

    pub fn parse(value: &str) -> Option<Self> {
        let field = |field: HopField| value.split('|').nth(field as usize);
        Some(Self {
            namespace: field(HopField::Namespace)?.to_owned(),
            // A request without a body has no limit.
            body_limit: field(HopField::Limit)?.parse().unwrap_or_default(),
            stream: field(HopField::Stream)? == "1",
            target: STANDARD.decode(field(HopField::Target)?).ok()?,
        })
    }

    /// The header's value for a request of the agent's own.
    pub fn to_backend(backend: &BackendId, target: &[u8]) -> String {
        let field = |field: &HopField| match field {
            HopField::Backend => backends::name(backend),
            HopField::Policy => policies::NONE.to_owned(),
            HopField::Target => STANDARD.encode(target),
            HopField::Hash | HopField::Limit | HopField::Stream | HopField::Namespace => {
                String::new()
            }
        };
        Vec::from_iter(HopField::ALL.iter().map(field)).join("|")
    }

    /// The address of the pod that a report names, and whether the response is the pod's own.
    pub fn read_report(report: &str) -> (String, bool) {
        let mut fields = report.split('|');
        let pod =
            fields.next().and_then(Server::address_in).map(|(ip, port)| format!("{ip}:{port}"));
        (pod.unwrap_or_default(), fields.next() == Some("--"))
    }

    /// The report for a request that the relay answers itself.
    pub fn report(error: ProxyError) -> String {
        format!("|PR|0|{}", error.label())
    }
}
