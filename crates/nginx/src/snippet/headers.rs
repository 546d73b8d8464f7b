//! The directives that edit headers.

use hawser_model::policy::ForwardedHeader;
use hawser_model::script::{Edit, Text};
use hawser_model::{HeaderName, HeaderValue};

use super::compiler::Compiler;
use super::translated::{Context, Snippet};
use crate::values::scalars::{duration, header_name};
use crate::values::variables;

/// What nginx means by `expires max`, in seconds.
const TEN_YEARS: i64 = 315_360_000;

impl Compiler {
    pub(super) fn request_header(
        &mut self,
        name: &str,
        value: &str,
        context: Context,
        out: &mut Snippet,
    ) -> Result<(), String> {
        // WebSockets need no such line here, and a question to an auth service has no body anyway.
        let is_redundant = ["connection", "upgrade"].iter().any(|it| it.eq_ignore_ascii_case(name));
        if is_redundant || (context == Context::Auth && HeaderName::is_framing(name)) {
            return Ok(());
        }
        let name = header_name(name)?;
        match self.header_of_auth(value) {
            Some((prefix, from)) => {
                out.forwarded_headers.push(ForwardedHeader { from, to: name, prefix })
            }
            None if context == Context::Auth => out.auth_headers.push((name, self.value(value)?)),
            None => out.push(Edit::SetRequestHeader(name, self.value(value)?)),
        }
        Ok(())
    }

    /// Returns whether it was one of these directives.
    pub(super) fn headers(
        &mut self,
        name: &str,
        arguments: &[&str],
        context: Context,
        out: &mut Snippet,
    ) -> Result<bool, String> {
        let edit =
            if name.contains("input") { Edit::SetRequestHeader } else { Edit::SetResponseHeader };
        match (name, arguments) {
            (_, [option, ..]) if name.starts_with("more_") && option.starts_with('-') => {
                return Err("options such as -s and -t are not supported; remove them".to_owned());
            }
            ("more_set_headers" | "more_set_input_headers", [_, ..]) => {
                for line in arguments {
                    let (name, value) = line.split_once(':').unwrap_or((line, ""));
                    out.push(edit(header_name(name.trim())?, self.value(value.trim())?));
                }
            }
            ("more_clear_headers" | "more_clear_input_headers" | "proxy_hide_header", [_, ..]) => {
                for header in arguments.iter().map(|header| header.trim().trim_end_matches(':')) {
                    match header.strip_suffix('*').filter(|_| name == "more_clear_headers") {
                        Some(start) => {
                            let start = HeaderName::prefix(start)
                                .map_err(|error| format!("{error}; name the headers one by one"))?;
                            out.push(Edit::RemoveResponseHeadersStarting(start));
                        }
                        None => out.push(edit(header_name(header)?, Text::default())),
                    }
                }
            }
            // The auth service's cookies are relayed anyway.
            ("add_header", [_, value, ..])
                if self
                    .header_of_auth(value)
                    .is_some_and(|(_, it)| it.as_str() == "set-cookie") => {}
            // Users add these beside `return`. HAProxy sets them correctly itself, so they are
            // dropped.
            ("add_header", [name, "0", ..]) if name.eq_ignore_ascii_case("content-length") => {}
            // A response has one `Content-Type`, so this replaces it.
            ("add_header", [name, value, ..]) if name.eq_ignore_ascii_case("content-type") => {
                out.push(Edit::SetResponseHeader(header_name(name)?, self.value(value)?));
            }
            // Outside a location it would replace the application's own.
            ("default_type", [value]) if context == Context::Location => {
                out.push(Edit::SetResponseHeader(
                    HeaderName::known("content-type"),
                    self.value(value)?,
                ));
            }
            ("default_type", [_]) => {}
            ("add_header", [name, value, always @ ..]) if matches!(always, [] | ["always"]) => {
                out.push(Edit::AddResponseHeader {
                    name: header_name(name)?,
                    value: self.value(value)?,
                    always: !always.is_empty(),
                });
            }
            ("expires", ["off"]) => {}
            ("expires", ["max"]) => out.push(Edit::Expire(TEN_YEARS)),
            ("expires", [time]) if *time == "epoch" || time.starts_with('-') => {
                out.push(Edit::Expire(-1))
            }
            ("expires", [time]) => {
                out.push(Edit::Expire(duration(time.trim_start_matches('+'))?.as_secs() as i64))
            }
            ("auth_request_set", [variable, source]) if self.top == Context::Route => {
                let header = source
                    .strip_prefix("$upstream_http_")
                    .ok_or("only $upstream_http_NAME can be its value; use that")?;
                self.from_auth
                    .push(((*variable).to_owned(), header_name(&header.replace('_', "-"))?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// If `value` ends in a variable of `auth_request_set`, returns the text before the variable,
    /// and the auth service's header that the variable stands for.
    fn header_of_auth(&self, value: &str) -> Option<(HeaderValue, HeaderName)> {
        self.from_auth.iter().find_map(|(variable, header)| {
            Some((
                value
                    .strip_suffix(variable)
                    .filter(|prefix| !prefix.contains('$'))?
                    .parse()
                    .ok()?,
                header.clone(),
            ))
        })
    }

    fn value(&self, raw: &str) -> Result<Text, String> {
        if self
            .from_auth
            .iter()
            .any(|(variable, _)| raw.ends_with(variable) || raw.contains(&format!("{variable} ")))
        {
            return Err("a variable of auth_request_set can only end the value of a proxy_set_header; use it there".to_owned());
        }
        // Long policies are often written over several lines.
        let line = Vec::from_iter(raw.lines().map(str::trim)).join(" ");
        variables::line(&line, &Vec::from_iter(self.own.iter().map(String::as_str)))
    }
}
