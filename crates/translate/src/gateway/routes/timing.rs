//! A rule's timeouts and retries.

use std::time::Duration;

use hawser_model::Retry;
use hawser_nginx::quoted;

use crate::gateway::api;
use crate::gateway::fault::Fault;

/// What a timeout of zero becomes. The proxy cuts it down to the longest that it has.
const NEVER: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// The longest silence of one try.
    pub idle: Option<Duration>,
    /// The longest wait over all tries.
    pub deadline: Option<Duration>,
    pub retry: Option<Retry>,
}

impl Timing {
    pub fn new(rule: &api::Rule) -> Result<Self, Fault> {
        let timeout = |written: &Option<String>, field| {
            let parsed = written.as_deref().map(|text| duration(text, field)).transpose()?;
            Ok::<_, Fault>(parsed.map(|it| if it.is_zero() { NEVER } else { it }))
        };
        let request = timeout(&rule.timeouts.request, "timeouts.request")?;
        let of_backend = timeout(&rule.timeouts.backend_request, "timeouts.backendRequest")?;
        let retry = rule.retry.as_ref().map(retry).transpose()?;
        let retries = retry.is_some_and(|retry| retry.tries() > 1);
        Ok(Self {
            idle: request.into_iter().chain(of_backend).min(),
            deadline: request.filter(|request| retries && *request != NEVER),
            retry,
        })
    }
}

fn retry(written: &api::Retry) -> Result<Retry, Fault> {
    let backoff =
        written.backoff.as_deref().map(|text| duration(text, "retry.backoff")).transpose()?;
    if backoff.is_some_and(|pause| !pause.is_zero()) {
        return Err(Fault::unsupported(
            "retry.backoff",
            "HAProxy cannot pause between tries; remove it",
        ));
    }
    Retry::on_statuses(&written.codes, written.attempts.unwrap_or(1).try_into().unwrap_or(u32::MAX))
        .map_err(|status| {
            Fault::unsupported(
                "retry.codes",
                format!("{status} cannot be retried; list only 500, 502, 503 and 504"),
            )
        })
}

fn duration(text: &str, field: &str) -> Result<Duration, Fault> {
    let parsed = humantime::parse_duration(text).ok();
    parsed.filter(|it| it.is_zero() || it.as_millis() > 0).ok_or_else(|| {
        Fault::unsupported(
            field,
            format!("{} is no duration; write one such as 30s or 500ms", quoted(text)),
        )
    })
}
