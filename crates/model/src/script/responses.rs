//! Applies the edits of a run that need the response.

use super::effects::Effects;
use super::response_edits::{CookieFlag, Matcher, PageStatus, Place, ResponseEdit, Substitution};
use super::run::Run;
use super::scope::Scope;
use super::step::Edit;
use super::text::Text;
use crate::Response;

impl Run {
    pub fn intercepts_errors(&self) -> bool {
        self.response_edits().any(|edit| *edit == ResponseEdit::InterceptErrors)
    }

    /// Where the page for this error is. A route's own pages come before its host's.
    pub fn error_page(&self, status: u16) -> Option<(PageStatus, String)> {
        let pages = self.response_edits().filter_map(|edit| match edit {
            ResponseEdit::ErrorPage(page) => {
                page.statuses.iter().any(|it| it.code() == status).then_some(page)
            }
            _ => None,
        });
        pages.last().map(|page| (page.status, page.target.url(&self.scope)))
    }

    /// Edits the response's headers, and returns what is to be replaced in its body.
    pub fn edit_response(&mut self, response: &mut Response) -> Option<Substitution> {
        self.scope.response = Some(response.clone());
        for (name, value) in &mut response.headers {
            let edited = match name.as_str() {
                "location" => self.replaced(Place::Redirect, value),
                "refresh" => self.refresh(value),
                "set-cookie" => self.cookie(value),
                _ => None,
            };
            *value = edited.unwrap_or(std::mem::take(value));
        }
        let (mut effects, media_type) = (Effects::default(), response.media_type());
        for edit in self.effective_edits().filter(|edit| self.is_late(edit)) {
            let edit = match edit {
                Edit::OnlyFor { statuses, media_types, edit }
                    if (statuses.is_empty() || statuses.contains(&response.status))
                        && (media_types.is_empty()
                            || media_types.iter().any(|it| **it == media_type)) =>
                {
                    edit
                }
                other => other,
            };
            edit.apply(&self.scope, &mut effects);
        }
        response.apply(effects.response);
        self.substitution(&media_type).filter(|_| response.header("content-encoding").is_empty())
    }

    fn response_edits(&self) -> impl Iterator<Item = &ResponseEdit> {
        self.edits()
            .filter_map(|(_, edit)| if let Edit::Response(edit) = edit { Some(edit) } else { None })
    }

    fn substitution(&self, media_type: &str) -> Option<Substitution> {
        let (mut pairs, mut everywhere, mut is_listed) =
            (Vec::new(), false, media_type == "text/html");
        for edit in self.response_edits() {
            match edit {
                ResponseEdit::Substitute { from, to } => {
                    pairs.push((from.expand(&self.scope), to.expand(&self.scope)))
                }
                ResponseEdit::SubstituteAll => everywhere = true,
                ResponseEdit::SubstituteIn(all) => {
                    is_listed |= all.iter().any(|it| ["*", media_type].contains(&&**it))
                }
                _ => {}
            }
        }
        pairs.retain(|(from, _)| !from.is_empty());
        (is_listed && !pairs.is_empty()).then_some(Substitution { pairs, everywhere })
    }

    fn replaced(&self, place: Place, value: &[u8]) -> Option<Vec<u8>> {
        self.response_edits().find_map(|edit| match edit {
            ResponseEdit::Replace { place: own, from, to } if *own == place => {
                replace(&self.scope, place, from, to, value)
            }
            _ => None,
        })
    }

    fn refresh(&self, value: &[u8]) -> Option<Vec<u8>> {
        const MARK: &[u8] = b"url=";
        let at = value.windows(MARK.len()).position(|it| it.eq_ignore_ascii_case(MARK))?;
        let (delay, url) = value.split_at_checked(at + MARK.len())?;
        Some([delay, &self.replaced(Place::Redirect, url)?].concat())
    }

    /// Returns `None` if the line stays as it is.
    fn cookie(&self, line: &[u8]) -> Option<Vec<u8>> {
        let name_of =
            |part: &[u8]| part.split(|byte| *byte == b'=').next().unwrap_or_default().to_vec();
        let before =
            Vec::from_iter(line.split(|byte| *byte == b';').map(|part| part.trim_ascii().to_vec()));
        let (pair, attributes) = before.split_first()?;
        let mut attributes = Vec::from_iter(attributes.iter().map(|attribute| {
            let name = name_of(attribute);
            let place = [(&b"path"[..], Place::CookiePath), (b"domain", Place::CookieDomain)]
                .into_iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(&name));
            let value = attribute.get(name.len() + 1..).unwrap_or_default();
            let replaced = place.and_then(|(_, place)| self.replaced(place, value));
            replaced.map_or_else(|| attribute.clone(), |value| [name, value].join(&b'='))
        }));
        let flags = self.response_edits().find_map(|edit| match edit {
            ResponseEdit::CookieFlags { name, flags } => {
                name.is(&self.scope, &name_of(pair)).then_some(flags)
            }
            _ => None,
        });
        for flag in flags.into_iter().flatten() {
            let (name, new) = match flag {
                CookieFlag::Set(text) => (name_of(text.as_bytes()), Some(text.as_bytes().to_vec())),
                CookieFlag::Remove(name) => (name.as_bytes().to_vec(), None),
            };
            let at = attributes.iter().position(|it| name_of(it).eq_ignore_ascii_case(&name));
            attributes.splice(at.map_or(attributes.len()..attributes.len(), |at| at..at + 1), new);
        }
        attributes.insert(0, pair.clone());
        (attributes != before).then(|| attributes.join(&b"; "[..]))
    }
}

impl Matcher {
    fn is(&self, scope: &Scope, name: &[u8]) -> bool {
        match self {
            Self::Text(text) => text.expand(scope).eq_ignore_ascii_case(name),
            Self::Pattern(pattern) => matches!(pattern.captures(name), Ok(Some(_))),
        }
    }
}

fn replace(
    scope: &Scope,
    place: Place,
    from: &Matcher,
    to: &Text,
    value: &[u8],
) -> Option<Vec<u8>> {
    match from {
        Matcher::Pattern(pattern) => Some(to.header(&scope.after_matching(pattern, value).ok()??)),
        Matcher::Text(_) if place == Place::CookieDomain => {
            let (dot, name) =
                value.strip_prefix(b".").map_or((&b""[..], value), |name| (b".", name));
            from.is(scope, name).then(|| [dot, &to.header(scope)].concat())
        }
        Matcher::Text(start) => {
            Some([&to.header(scope), value.strip_prefix(start.expand(scope).as_slice())?].concat())
        }
    }
}
