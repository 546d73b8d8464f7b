//! The rules that save the values which only some formats of the access log show.

use hawser_model::Model;
use hawser_model::settings::LogDetail;
use serde::Serialize;

use crate::request_log::detail_variable;

/// One `set-var` rule of `parts/log-details.tera`.
#[derive(Serialize)]
pub struct Rule {
    stage: &'static str,
    rules: &'static str,
    variable: String,
    sample: String,
    condition: &'static str,
}

/// A stage, and HAProxy's rule set for it.
type Stage = (&'static str, &'static str);
const REQUEST: Stage = ("request", "http-request");
const POD: Stage = ("pod", "http-response");
const RESPONSE: Stage = ("response", "http-after-response");

/// A user's name or an SNI can hold any byte, and a line break would forge a record.
const WITHOUT_CONTROLS: &str = r#"regsub("[[:cntrl:]]",_,g)"#;

pub fn rules(model: &Model) -> Vec<Rule> {
    let details = &model.settings.access_log.details;
    let rule = |(stage, rules): Stage, variable: &str, sample: &str, condition| Rule {
        stage,
        rules,
        variable: variable.to_owned(),
        sample: sample.to_owned(),
        condition,
    };
    let mut rules = Vec::new();
    // HAProxy numbers requests and not connections, so a connection has its first request's number.
    if details.contains(&LogDetail::Connection) {
        rules.push(rule(REQUEST, "sess.number,ifnotset", "txn.id32", ""));
    }
    if details.contains(&LogDetail::ConnectionRequests) {
        rules.push(rule(REQUEST, "sess.requests", "var(sess.requests,0),add(1)", ""));
    }
    rules.extend(details.iter().enumerate().map(|(at, detail)| {
        let sample = format!("{},{WITHOUT_CONTROLS}", sample(detail, model));
        rule(stage(detail), &detail_variable(at), &sample, condition(detail))
    }));
    rules
}

fn stage(detail: &LogDetail) -> Stage {
    match detail {
        LogDetail::PodHeader(_) => POD,
        LogDetail::SentHeader(_) | LogDetail::ClientVerdict => RESPONSE,
        _ => REQUEST,
    }
}

fn condition(detail: &LogDetail) -> &'static str {
    use LogDetail::*;
    match detail {
        ProxyProtocolPort | ProxyProtocolServerAddress | ProxyProtocolServerPort => {
            " { fc_rcvd_proxy }"
        }
        TlsSessionReused => " { ssl_fc }",
        _ => "",
    }
}

fn sample(detail: &LogDetail, model: &Model) -> String {
    use LogDetail::*;
    let (http, https) = (model.listeners.http.port, model.listeners.https.port);
    let fixed = match detail {
        ServerPort => return format!("ssl_fc,iif({https},{http})"),
        Argument(name) => return format!("query,param({})", name.as_str()),
        Cookie(name) => return format!("req.cook({})", name.as_str()),
        PodHeader(name) | SentHeader(name) => return format!("res.fhdr({},1)", name.as_str()),
        ServerAddress | ProxyProtocolServerAddress => "fc_dst",
        ProxyProtocolServerPort => "fc_dst_port",
        ClientPort | ProxyProtocolPort => "fc_src_port",
        PeerAddress => "fc_src",
        Connection => "var(sess.number)",
        ConnectionRequests => "var(sess.requests)",
        User => "http_auth_user",
        Hostname => "hostname",
        ProcessId => "pid",
        TlsVersion => "ssl_fc_protocol",
        TlsCipher => "ssl_fc_cipher",
        TlsServerName => "ssl_fc_sni",
        TlsSessionReused => "ssl_fc_is_resumed,iif(r,.)",
        ClientSubject => "ssl_c_s_dn(,0,rfc2253)",
        ClientIssuer => "ssl_c_i_dn(,0,rfc2253)",
        ClientSerial => "ssl_c_serial,hex",
        ClientFingerprint => "ssl_c_sha1,hex,lower",
        ClientVerdict => "var(txn.client_verdict)",
    };
    fixed.to_owned()
}
