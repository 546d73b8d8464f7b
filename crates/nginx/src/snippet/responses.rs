//! The directives that act on a pod's response.

use hawser_model::script::{CookieFlag, Edit, ErrorPage, Matcher, PageStatus, Place, ResponseEdit};

use super::compiler::Compiler;
use super::translated::{Context, Snippet};
use crate::values::scalars::{self, choice};

impl Compiler {
    /// Returns whether it was one of these directives.
    pub(super) fn responses(
        &mut self,
        name: &str,
        arguments: &[&str],
        out: &mut Snippet,
    ) -> Result<bool, String> {
        let mut replace = |place, from: &str, to: &str| {
            Ok::<_, String>(ResponseEdit::Replace {
                place,
                from: self.matcher(from)?,
                to: self.line(to)?,
            })
        };
        let edit = match (name, arguments) {
            ("proxy_redirect", [from, to]) => replace(Place::Redirect, from, to)?,
            ("proxy_cookie_path", [from, to]) => replace(Place::CookiePath, from, to)?,
            ("proxy_cookie_domain", [from, to]) => replace(
                Place::CookieDomain,
                from.trim_start_matches('.'),
                to.trim_start_matches('.'),
            )?,
            ("proxy_cookie_flags", [cookie, flags @ ..]) => ResponseEdit::CookieFlags {
                name: self.matcher(cookie)?,
                flags: flags.iter().map(|flag| cookie_flag(flag)).collect::<Result<_, _>>()?,
            },
            ("sub_filter", [from, to]) => {
                ResponseEdit::Substitute { from: self.text(from)?, to: self.text(to)? }
            }
            ("sub_filter_once", ["off"]) => ResponseEdit::SubstituteAll,
            ("sub_filter_types", all) => ResponseEdit::SubstituteIn(
                all.iter().map(|it| it.to_ascii_lowercase().into()).collect(),
            ),
            ("proxy_intercept_errors" | "grpc_intercept_errors", ["on"]) => {
                ResponseEdit::InterceptErrors
            }
            ("error_page", [statuses @ .., target]) if self.top != Context::Auth => {
                self.error_page(statuses, target)?
            }
            _ => return Ok(false),
        };
        out.push(Edit::Response(edit));
        Ok(true)
    }

    fn matcher(&mut self, word: &str) -> Result<Matcher, String> {
        match self.marked_pattern(word)? {
            Some(pattern) => Ok(Matcher::Pattern(pattern)),
            None => self.line(word).map(Matcher::Text),
        }
    }

    fn error_page(&self, words: &[&str], target: &str) -> Result<ResponseEdit, String> {
        let status = |raw: &str, least| {
            scalars::status(raw, "error_page 404 503 /path, with statuses up to 599", |it| {
                it.code() >= least
            })
        };
        let (statuses, status_of_page) = match words {
            [statuses @ .., "="] => (statuses, PageStatus::OfPage),
            [statuses @ .., last] if let Some(code) = last.strip_prefix('=') => {
                (statuses, PageStatus::Fixed(status(code, 200)?))
            }
            statuses => (statuses, PageStatus::OfError),
        };
        let statuses = statuses.iter().map(|raw| status(raw, 300)).collect::<Result<_, _>>()?;
        Ok(ResponseEdit::ErrorPage(ErrorPage {
            statuses,
            status: status_of_page,
            target: self.line(target)?,
        }))
    }
}

fn cookie_flag(word: &str) -> Result<CookieFlag, String> {
    let all = [
        ("secure", ("Secure", true)),
        ("httponly", ("HttpOnly", true)),
        ("samesite=strict", ("SameSite=Strict", true)),
        ("samesite=lax", ("SameSite=Lax", true)),
        ("samesite=none", ("SameSite=None", true)),
        ("nosecure", ("Secure", false)),
        ("nohttponly", ("HttpOnly", false)),
        ("nosamesite", ("SameSite", false)),
    ];
    choice(word, &all).map(|(attribute, is_set)| {
        if is_set { CookieFlag::Set(attribute) } else { CookieFlag::Remove(attribute) }
    })
}
