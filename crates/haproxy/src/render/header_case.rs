//! How header names are spelled over HTTP/1. HAProxy forgets the case in which a name arrived.

use std::collections::BTreeMap;

use hawser_model::settings::PlainName;

const WELL_KNOWN: &str = "Accept Accept-Charset Accept-Encoding Accept-Language Accept-Patch \
    Accept-Ranges Access-Control-Allow-Credentials Access-Control-Allow-Headers \
    Access-Control-Allow-Methods Access-Control-Allow-Origin Access-Control-Expose-Headers \
    Access-Control-Max-Age Access-Control-Request-Headers Access-Control-Request-Method Age \
    Allow Alt-Svc Authorization Cache-Control CF-Connecting-IP Clear-Site-Data Connection \
    Content-Disposition Content-Encoding Content-Language Content-Length Content-Location \
    Content-MD5 Content-Range Content-Security-Policy Content-Security-Policy-Report-Only \
    Content-Transfer-Encoding Content-Type Cookie Cross-Origin-Embedder-Policy \
    Cross-Origin-Opener-Policy Cross-Origin-Resource-Policy Date DAV Depth Destination Digest \
    DNT Docker-Content-Digest Docker-Distribution-Api-Version Docker-Upload-UUID ETag Expect \
    Expires Forwarded From Host Idempotency-Key If If-Match If-Modified-Since If-None-Match \
    If-Range If-Unmodified-Since Keep-Alive Last-Event-ID Last-Modified Link Location Lock-Token \
    Max-Forwards MIME-Version Origin Overwrite Permissions-Policy Pragma Prefer Priority \
    Proxy-Authenticate Proxy-Authorization Range Referer Referrer-Policy Refresh Remote-Email \
    Remote-Groups Remote-Name Remote-User Retry-After Sec-Fetch-Dest Sec-Fetch-Mode \
    Sec-Fetch-Site Sec-Fetch-User Sec-WebSocket-Accept Sec-WebSocket-Extensions \
    Sec-WebSocket-Key Sec-WebSocket-Protocol Sec-WebSocket-Version Server Server-Timing \
    Set-Cookie SOAPAction Strict-Transport-Security TE Timeout Trailer Transfer-Encoding \
    True-Client-IP Upgrade Upgrade-Insecure-Requests User-Agent Vary Via Warning \
    WWW-Authenticate X-Accel-Buffering X-API-Key X-Auth-Request-Access-Token \
    X-Auth-Request-Email X-Auth-Request-Groups X-Auth-Request-Redirect X-Auth-Request-User \
    X-Auth-Token X-Code X-Content-Type-Options X-Correlation-ID X-CSRF-Token X-Format \
    X-Forwarded-For X-Forwarded-Host X-Forwarded-Port X-Forwarded-Prefix X-Forwarded-Proto \
    X-Forwarded-Scheme X-Forwarded-User X-Frame-Options X-HTTP-Method-Override X-Ingress-Name \
    X-Namespace X-Original-Forwarded-For X-Original-Forwarded-Host X-Original-Method \
    X-Original-URI X-Original-URL X-Powered-By X-Real-IP X-Request-ID X-Requested-With \
    X-Robots-Tag X-Scheme X-Service-Name X-Service-Port X-XSRF-TOKEN X-XSS-Protection";

/// The well-known names and the operator's, whose spelling wins. HAProxy refuses a name that is
/// listed twice.
pub fn spellings(more: &[PlainName]) -> Vec<String> {
    let all = WELL_KNOWN.split_whitespace().chain(more.iter().map(PlainName::as_str));
    let mut by_name = BTreeMap::new();
    by_name.extend(all.map(|spelling| (spelling.to_ascii_lowercase(), spelling)));
    let changed = by_name.into_iter().filter(|(name, spelling)| name != spelling);
    changed.map(|(_, spelling)| spelling.to_owned()).collect()
}
