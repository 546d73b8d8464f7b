//! What HAProxy reports of a request's trace. It precedes the request's record while tracing is on.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::encoding::contract::Param;

const MARKER: &str = "trace\r";
const SAMPLED_FLAG: u8 = 1;

/// In the order of [`Trace::split`]. `parts/tracing` sets the variables.
pub(crate) fn format() -> String {
    let span_name = format!("%[var(txn.policy),param({})]", Param::SpanName.name());
    let fields = [
        "%[var(txn.traceparent)]",
        "%[var(txn.parent_span)]",
        "%[var(txn.tracestate)]",
        "%[var(txn.span_start)]",
        "%[date(0,us)]",
        &span_name,
    ];
    MARKER.replace('\r', "\\r") + &String::from_iter(fields.map(|field| format!("{field}\\r")))
}

/// The proxy's span of one request. Ids are in hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace<'a> {
    /// The header as the pod got it.
    pub traceparent: &'a str,
    pub trace_id: &'a str,
    pub span_id: &'a str,
    pub flags: u8,
    /// The client's span. It is empty if the trace began here.
    pub parent_id: &'a str,
    pub state: &'a str,
    pub start_unix_us: u64,
    pub end_unix_us: u64,
    encoded_name: &'a str,
}

impl<'a> Trace<'a> {
    /// Returns the trace, if the request was traced, and the rest of the line.
    pub(crate) fn split(line: &'a str) -> (Option<Self>, &'a str) {
        let Some(fields) = line.strip_prefix(MARKER) else { return (None, line) };
        let mut fields = fields.splitn(7, '\r');
        let [traceparent, parent_id, state, start, end, encoded_name, rest] =
            [(); 7].map(|()| fields.next().filter(|field| *field != "-").unwrap_or_default());
        let trace = || {
            let mut parts = traceparent.split('-').skip(1);
            Some(Self {
                traceparent,
                trace_id: parts.next()?,
                span_id: parts.next()?,
                flags: u8::from_str_radix(parts.next()?, 16).ok()?,
                parent_id,
                state,
                start_unix_us: start.parse().ok()?,
                end_unix_us: end.parse().ok()?,
                encoded_name,
            })
        };
        (trace(), rest)
    }

    pub fn is_sampled(&self) -> bool {
        self.flags & SAMPLED_FLAG != 0
    }

    /// The route's own name for its spans, with the variables still in it.
    pub fn span_name(&self) -> Option<Cow<'a, str>> {
        let name = percent_decode_str(self.encoded_name).decode_utf8_lossy();
        (!name.is_empty()).then_some(name)
    }
}
