//! The type of a body that a script answers with, which follows the path's extension as in nginx.

const BY_EXTENSION: [(&str, &str); 20] = [
    ("atom", "application/atom+xml"),
    ("css", "text/css"),
    ("gif", "image/gif"),
    ("htm", "text/html"),
    ("html", "text/html"),
    ("ico", "image/x-icon"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("js", "application/javascript"),
    ("json", "application/json"),
    ("m3u8", "application/vnd.apple.mpegurl"),
    ("pdf", "application/pdf"),
    ("pem", "application/x-x509-ca-cert"),
    ("png", "image/png"),
    ("rss", "application/rss+xml"),
    ("svg", "image/svg+xml"),
    ("txt", "text/plain"),
    ("webp", "image/webp"),
    ("xhtml", "application/xhtml+xml"),
    ("xml", "text/xml"),
];

pub fn of_path(path: &[u8]) -> Option<&'static str> {
    let extension = path.rsplit(|byte| *byte == b'.').next()?;
    let found =
        BY_EXTENSION.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(extension));
    found.map(|(_, media_type)| *media_type)
}
