//! The ConfigMap's `http-snippet`. Its source ranges apply, and what only tunes nginx is left out.

use hawser_model::IpNet;
use hawser_model::policy::AccessRule;

use super::advice::instead;
use super::limits::access_rules;
use super::syntax;
use crate::quoted;

/// In nginx's `http` block these would guard every host.
const PROTECTING: [&str; 11] = [
    "auth_basic",
    "auth_request",
    "include",
    "limit_conn",
    "limit_req",
    "modsecurity",
    "modsecurity_rules",
    "modsecurity_rules_file",
    "satisfy",
    "ssl_client_certificate",
    "ssl_verify_client",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HttpSnippet {
    /// The `allow` and `deny` rules, of which the first that matches decides.
    pub access: Vec<(IpNet, AccessRule)>,
    /// The directives that were left out, each as `line N: name`.
    pub dropped: Vec<String>,
}

/// An `Err` names the line of some protection that cannot be applied, and the remedy.
pub fn translate_http(source: &str) -> Result<HttpSnippet, String> {
    let mut snippet = HttpSnippet::default();
    for directive in syntax::parse_to_depth(source, syntax::MAX_UNREAD_DEPTH)? {
        let (name, place) = (
            directive.name.as_str(),
            format!("line {}: {}", directive.line, quoted(&directive.name)),
        );
        let runs_lua =
            ["access_by_lua", "rewrite_by_lua"].iter().any(|start| name.starts_with(start));
        match (name, directive.arguments.as_slice()) {
            ("allow" | "deny", [who]) => {
                snippet.access.extend(
                    access_rules(name, who).map_err(|remedy| format!("{place}: {remedy}"))?,
                );
            }
            (_, [only]) if only == "off" => {}
            ("allow" | "deny", _) => {
                return Err(format!("{place}: write one address, network or all"));
            }
            _ if runs_lua || PROTECTING.contains(&name) => {
                return Err(format!("{place}: {}", instead(name)));
            }
            _ => snippet.dropped.push(place),
        }
    }
    Ok(snippet)
}
