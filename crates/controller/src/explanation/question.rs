use std::net::{IpAddr, Ipv4Addr};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use hawser_model::Request;
use serde::{Deserialize, Serialize};

/// Carries a [`Question`] to a running replica.
pub const QUESTION_HEADER: &str = "x-hawser-question";

/// A request as the user describes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub url: String,
    pub method: String,
    pub headers: Vec<String>,
    pub client: Option<IpAddr>,
    /// As `NAMESPACE/NAME[:PORT]`. Without it, the URL decides.
    pub gateway: Option<String>,
}

impl Question {
    /// The request that a client would send. The path keeps its bytes, which a URL parser would tidy.
    pub fn request(&self) -> Result<Request> {
        let (scheme, rest) = self.url.split_once("://").unwrap_or(("http", &self.url));
        let rest = rest.split('#').next().unwrap_or_default();
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let tls = scheme.eq_ignore_ascii_case("https");
        if authority.is_empty() || !(tls || scheme.eq_ignore_ascii_case("http")) {
            bail!("{:?} is no URL; write one such as https://shop.example.com/cart", self.url);
        }
        let target = if target.starts_with('/') { target.to_owned() } else { format!("/{target}") };
        let mut headers = Vec::new();
        for line in &self.headers {
            let (name, value) = line
                .split_once(':')
                .with_context(|| format!("{line:?} is no header; write 'Name: value'"))?;
            headers.push((name.trim().to_ascii_lowercase(), value.trim().into()));
        }
        // This comes last, so that a `Host` among the user's headers wins, as with curl.
        headers.push(("host".to_owned(), authority.into()));
        Ok(Request {
            method: self.method.clone(),
            tls,
            headers,
            time: SystemTime::now(),
            ..Request::get(self.client.unwrap_or(Ipv4Addr::UNSPECIFIED.into()), target.as_bytes())
        })
    }
}
