//! What a script's error page makes of the proxy's own error, as `agent/src/relay/pages.rs` does it.

use super::result::{Answered, Cause};
use crate::script::{PageStatus, Run};

/// Returns `None` if the error stays, or if a pod is asked for the page.
pub fn replaced<'a>(error: &Answered<'a>, run: &Run) -> Option<Answered<'a>> {
    // An answer with a body is no refusal.
    if error.cause == Cause::Script && run.effects().answer?.body.is_some() {
        return None;
    }
    let (wanted, target) = run.error_page(error.status.code())?;
    if !target.starts_with(['/', '@']) {
        return Some(Answered { status: wanted.of_redirect(), location: Some(target), ..*error });
    }
    let page = run.continued_at(&target)?.effects().answer?;
    let status = match wanted {
        _ if page.status.code() >= 300 => page.status,
        PageStatus::OfPage => page.status,
        PageStatus::OfError => error.status,
        PageStatus::Fixed(status) => status,
    };
    Some(Answered { status, location: page.location, ..*error })
}
