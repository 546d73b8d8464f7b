//! What HAProxy and the agent say to each other. `templates/agent.cfg` is HAProxy's side.

mod spop;

use std::path::PathBuf;
use std::time::SystemTime;

use hawser_model::script::Effects;
use hawser_model::{BackendId, Digest, HeaderName, Request};

pub use spop::{Frame, MAX_FRAME_BYTES, Message, ReplyTo, hello};
use spop::{Reader, put_bytes};

/// Where the agent listens, and where it reaches backends through HAProxy.
#[derive(Clone, Debug)]
pub struct Sockets {
    pub agent: PathBuf,
    pub exit: PathBuf,
}

/// The header that names a backend at [`Sockets::exit`].
pub fn exit_header(backend: &BackendId) -> (&'static str, String) {
    ("x-hawser-backend", crate::layout::backends::name(backend))
}

/// The variables that a script without conditions or variables can give.
pub(crate) const CONSTANT_EFFECTS: [&str; 11] = [
    "answer",
    "location",
    "body",
    "host",
    "request_remove",
    "request_set",
    "response_remove",
    "response_remove_starting",
    "response_set",
    "response_add",
    "success_add",
];

impl Message {
    pub fn policy(&self) -> Option<Digest> {
        self.text("policy").parse().ok()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(self.argument(name)).into_owned()
    }

    pub fn request(&self) -> Option<Request> {
        let (mut block, mut headers) = (Reader(self.argument("headers")), Vec::new());
        while let (name @ [_, ..], value) = (block.bytes()?, block.bytes()?) {
            headers.push((String::from_utf8_lossy(name).to_ascii_lowercase(), value.to_vec()));
        }
        if let sent @ [_, ..] = self.argument("sent_host") {
            headers.retain(|(name, _)| name != "host");
            headers.push(("host".to_owned(), sent.to_vec()));
        }
        Some(Request {
            method: self.text("method"),
            tls: self.argument("tls") == b"1",
            target: self.argument("target").to_vec(),
            client: self.text("client").parse().ok()?,
            headers,
            claimed_scheme: self.argument("claimed_scheme").to_vec(),
            subject: self.argument("subject").to_vec(),
            verdict: self.argument("verdict").to_vec(),
            time: SystemTime::now(),
        })
    }
}

/// Effects as the variables that the rules act on. `reason` goes into the record of an answer.
pub fn variables(effects: &Effects, reason: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut all = Vec::new();
    if let Some(answer) = &effects.answer {
        all.push(("answer", format!("{} {reason}", answer.status).into()));
        all.extend(answer.location.clone().map(|location| ("location", location.into())));
        all.extend(answer.body.clone().map(|body| ("body", body)));
    }
    all.extend(effects.target.clone().map(|target| ("target", target.into())));
    all.extend(effects.hash_key.clone().map(|key| ("hash", key)));
    all.extend(effects.canary.map(|chosen| ("canary", if chosen { "yes" } else { "no" }.into())));

    // HAProxy keeps the URL's authority in step with `Host` only when that is set by name.
    let (request, response) = (&effects.request, &effects.response);
    let (host, request_set): (Vec<_>, Vec<_>) =
        request.set.iter().cloned().partition(|(name, _)| name.as_str() == "host");
    all.extend(host.into_iter().map(|(_, value)| ("host", value)));
    for (variable, headers) in [
        ("request_set", &request_set),
        ("response_set", &response.set),
        ("success_set", &response.set_unless_failed),
        ("response_add", &response.add),
        ("success_add", &response.add_unless_failed),
    ] {
        let block = header_block(headers.iter().map(|(name, value)| (name, value.as_slice())));
        all.extend((!headers.is_empty()).then_some((variable, block)));
    }
    for (variable, names) in [
        ("request_remove", &request.remove),
        ("response_remove", &response.remove),
        ("response_remove_starting", &response.remove_starting),
    ] {
        let mut block = Vec::new();
        names.iter().for_each(|name| put_bytes(&mut block, name.as_str().as_bytes()));
        block.push(0);
        all.extend((!names.is_empty()).then_some((variable, block)));
    }
    all
}

/// HAProxy does not check these, so a value that could end its line is left out.
pub(crate) fn header_block<'a>(
    headers: impl Iterator<Item = (&'a HeaderName, &'a [u8])>,
) -> Vec<u8> {
    let mut block = Vec::new();
    for (name, value) in headers.filter(|(_, value)| !value.iter().any(|b| b"\0\r\n".contains(b))) {
        put_bytes(&mut block, name.as_str().as_bytes());
        put_bytes(&mut block, value);
    }
    block.extend([0, 0]);
    block
}
