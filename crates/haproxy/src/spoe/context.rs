//! What the relay needs in order to act on a request's response.

use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hawser_model::script::Status;
use hawser_model::{Digest, Request};

use super::request::complete;

/// The fields in the order of [`Context::parse`], each in Base64, with `|` between them.
const FIELDS: [&str; 10] = [
    "var(txn.entry)",
    "var(txn.route)",
    "var(txn.answer)",
    "var(req.is_spare)",
    "src,concat()",
    "ssl_fc,iif(1,0)",
    "pathq,bytes(0,4096)",
    "var(txn.routed_host)",
    "var(txn.sent),bytes(0,1024)",
    "var(txn.facts),bytes(0,3072)",
];

pub struct Context {
    /// The policy that the request met first, which may have led to another.
    pub entry: Digest,
    /// The text for [`crate::RouteValue::parse`].
    pub route: String,
    /// The proxy has refused the request, and only its error page is wanted.
    pub refusal: Option<Status>,
    /// The rules have found room for it, so it takes nothing from its namespace's share.
    pub is_spare: bool,
    /// The request as scripts see it. Its headers have been edited by now.
    pub request: Request,
}

impl Context {
    pub const HEADER: &str = "x-hawser-context";

    pub(crate) fn format() -> String {
        FIELDS.map(|sample| format!("%[{sample},base64]")).join("|")
    }

    pub fn parse(value: &[u8], method: &str, headers: Vec<(String, Vec<u8>)>) -> Option<Self> {
        let fields = value.split(|byte| *byte == b'|').map(|field| STANDARD.decode(field).ok());
        let [entry, route, answer, is_spare, client, tls, target, host, sent, facts]: [Vec<u8>;
            FIELDS.len()] = fields.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let request = Request {
            method: method.to_owned(),
            tls: tls == b"1",
            headers,
            time: SystemTime::now(),
            ..Request::get(text(&client).parse().ok()?, &target)
        };
        Some(Self {
            entry: text(&entry).parse().ok()?,
            route: text(&route),
            refusal: text(&answer)
                .split(' ')
                .next()
                .and_then(|code| Status::new(code.parse().ok()?)),
            is_spare: !is_spare.is_empty(),
            request: complete(request, &host, &sent, &facts),
        })
    }
}
