//! The directives that edit headers.

use hawser_model::HeaderName;
use hawser_model::script::{Edit, Text};

use super::compiler::Compiler;
use super::translated::{Context, Snippet};
use crate::quoted;
use crate::values::scalars::{duration, header_name};

impl Compiler {
    /// Returns whether it was one of these directives.
    pub(super) fn headers(
        &mut self,
        name: &str,
        arguments: &[&str],
        out: &mut Snippet,
    ) -> Result<bool, String> {
        match (name, arguments) {
            // The proxy frames each message and upgrades each connection by itself.
            (
                "proxy_set_header" | "grpc_set_header" | "add_header" | "proxy_hide_header",
                [header, ..],
            ) if HeaderName::is_framing(header) => {}
            ("proxy_set_header" | "grpc_set_header", [name, value]) => {
                out.push(Edit::SetRequestHeader(header_name(name)?, self.header_value(value)?));
            }
            (
                "more_set_headers"
                | "more_clear_headers"
                | "more_set_input_headers"
                | "more_clear_input_headers",
                [_, ..],
            ) => {
                self.headers_more(name, arguments)?.into_iter().for_each(|edit| out.push(edit));
            }
            ("proxy_hide_header" | "grpc_hide_header", [header]) => {
                out.push(Edit::SetResponseHeader(header_name(header)?, Text::default()));
            }
            // The auth service's cookies are relayed anyway.
            ("add_header", [_, value, ..]) if self.auth_cookies.iter().any(|it| it == value) => {}
            ("add_header", [name, value, always @ ..]) if matches!(always, [] | ["always"]) => {
                out.push(Edit::AddResponseHeader {
                    name: header_name(name)?,
                    value: self.header_value(value)?,
                    always: !always.is_empty(),
                });
            }
            ("default_type", [value]) => out.push(Edit::DefaultType(
                value.parse().map_err(|error| format!("{error}; correct it"))?,
            )),
            ("expires", ["max"]) => out.push(Edit::Expire(Edit::EXPIRE_NEVER)),
            ("expires", ["epoch"]) => out.push(Edit::Expire(Edit::EXPIRE_AT_EPOCH)),
            ("expires", [time]) if time.starts_with('-') => out.push(Edit::Expire(-1)),
            ("expires", [time]) if let Ok(time) = duration(time.trim_start_matches('+')) => {
                out.push(Edit::Expire(time.as_secs() as i64));
            }
            ("auth_request_set", [variable, source]) if self.top != Context::Http => {
                let name = variable.strip_prefix('$').ok_or("name the variable with a $")?;
                self.auth_cookies.extend(
                    (*source == "$upstream_http_set_cookie").then(|| (*variable).to_owned()),
                );
                out.push(Edit::FromAuth(name.into(), self.text(source)?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn headers_more(&mut self, directive: &str, arguments: &[&str]) -> Result<Vec<Edit>, String> {
        let (is_input, clears) = (directive.contains("input"), directive.contains("clear"));
        let (mut statuses, mut media_types, mut appends, mut edits) =
            (Vec::new(), Vec::new(), false, Vec::new());
        let mut replaces = false;
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let mut list = || {
                words.next().map(|list| list.split_whitespace()).ok_or("give the option a value")
            };
            match *word {
                "-s" if !is_input => {
                    let parsed = list()?.map(str::parse::<u16>).collect::<Result<Vec<_>, _>>();
                    statuses
                        .extend(parsed.map_err(|_| "write statuses after -s, such as '404 500'")?);
                }
                "-t" if !is_input => {
                    media_types.extend(list()?.map(|it| it.to_ascii_lowercase().into()))
                }
                "-a" if !is_input => appends = true,
                "-r" if is_input => replaces = true,
                option if option.starts_with('-') => {
                    return Err(format!(
                        "the option {} is not supported here; use an if",
                        quoted(option)
                    ));
                }
                line => {
                    let (name, value) = line.split_once(':').unwrap_or((line, ""));
                    edits.extend(self.header_edit(
                        name.trim(),
                        if clears { "" } else { value.trim() },
                        is_input,
                    )?);
                }
            }
        }
        let finish = |edit| {
            let edit = match edit {
                Edit::SetResponseHeader(name, value) if appends => {
                    Edit::AddResponseHeader { name, value, always: true }
                }
                Edit::SetClientHeader(name, value) if replaces => {
                    Edit::ReplaceClientHeader(name, value)
                }
                other => other,
            };
            if statuses.is_empty() && media_types.is_empty() {
                return edit;
            }
            Edit::OnlyFor {
                statuses: statuses.clone(),
                media_types: media_types.clone(),
                edit: Box::new(edit),
            }
        };
        Ok(edits.into_iter().map(finish).collect())
    }

    /// Returns `None` for a header that frames the message.
    fn header_edit(
        &mut self,
        name: &str,
        value: &str,
        is_input: bool,
    ) -> Result<Option<Edit>, String> {
        if let Some(start) = name.strip_suffix('*').filter(|_| value.is_empty()) {
            let start = HeaderName::prefix(start)
                .map_err(|error| format!("{error}; name the headers one by one"))?;
            return Ok(Some(if is_input {
                Edit::RemoveClientHeadersStarting(start)
            } else {
                Edit::RemoveResponseHeadersStarting(start)
            }));
        }
        if HeaderName::is_framing(name) && !is_input {
            return Ok(None);
        }
        let edit = if is_input { Edit::SetClientHeader } else { Edit::SetResponseHeader };
        Ok(Some(edit(header_name(name)?, self.header_value(value)?)))
    }
}
