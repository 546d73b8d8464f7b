//! What filters and matches can say of a route's script: fixed headers, a redirect, and the choice
//! of a canary. Any other step may protect something, so it keeps the route from being converted.

use std::collections::{BTreeMap, BTreeSet};

use hawser_model::script::{
    Action, AfterRewrite, Condition, Edit, Flow, Piece, Status, Test, Text, Variable,
};
use hawser_model::{HeaderName, Pattern, Policy};
use serde_json::{Map, Value, json};

use super::paths::from_start;
use super::redirect::Redirect;

/// The CRD's limit on each list of a filter.
const MAX_HEADERS: usize = 16;
const MAX_VALUE_BYTES: usize = 4096;
const NO_FILTER: &str = "a snippet or a rewrite does what no filter can, such as deny, answer or test a condition; replace it with annotations";

#[derive(Default)]
pub struct Script {
    pub request: Headers,
    pub response: Headers,
    pub redirect: Option<Redirect>,
    /// Header matches that send a request to the canary or keep it away. The first one wins.
    pub canary: Vec<(Value, bool)>,
    pub differences: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct Headers {
    pub set: BTreeMap<String, String>,
    add: BTreeMap<String, String>,
    remove: BTreeSet<String>,
}

impl Script {
    pub fn read(policy: &Policy) -> Result<Self, String> {
        let mut script = Self::default();
        for step in policy.script.iter().flat_map(|script| script.steps()) {
            match (&step.when, step.actions.as_slice()) {
                (None, actions) => actions.iter().try_for_each(|it| script.add(it, policy))?,
                (Some(when), [Action::Edit(Edit::Canary(chosen))]) => {
                    script.canary.push((header_match(when).ok_or(NO_FILTER)?, *chosen));
                }
                // This only gives a pattern's groups to the steps that follow.
                (Some(_), []) => {}
                (Some(_), _) => return Err(NO_FILTER.to_owned()),
            }
        }
        // One place is kept for Strict-Transport-Security.
        let sizes = [&script.request, &script.response]
            .map(|it| (it.set.len() + 1).max(it.add.len()).max(it.remove.len()));
        if sizes.iter().any(|size| *size > MAX_HEADERS) {
            return Err("it edits more headers than a filter may; edit fewer".to_owned());
        }
        Ok(script)
    }

    fn add(&mut self, action: &Action, policy: &Policy) -> Result<(), String> {
        match action {
            Action::Flow(_) if self.redirect.is_some() => {}
            Action::Flow(Flow::Answer(status, Some(location))) if status.is_redirect() => {
                self.add_redirect(*status, location, false)?;
            }
            Action::Flow(Flow::Rewrite {
                pattern,
                target,
                then: AfterRewrite::Redirect(status),
            }) if ["/(.*)", "/(.*)$"].contains(&pattern.source()) => {
                self.add_redirect(*status, target, true)?;
            }
            Action::Edit(Edit::SetRequestHeader(name, value)) => {
                // The ExtensionRef removes these itself, and only after auth has read them.
                if !(value.0.is_empty() && belongs_to_auth(name, policy)) {
                    self.request.put(name, fixed(name, value)?);
                }
            }
            Action::Edit(Edit::SetResponseHeader(name, value)) => {
                self.response.put(name, fixed(name, value)?)
            }
            Action::Edit(Edit::AddResponseHeader { name, value, .. }) => {
                let value = fixed(name, value)?;
                if !value.is_empty() && self.response.add.insert(name.to_string(), value).is_some()
                {
                    return Err(format!(
                        "it adds the header {name} twice, which a filter cannot; join the values"
                    ));
                }
            }
            // The ExtensionRef has the key for hashing.
            Action::Edit(Edit::HashBy(_) | Edit::DefaultType(_)) => {}
            Action::Edit(Edit::RelativeRedirects) => {
                self.differences.push("relative-redirects: redirects name the scheme and host")
            }
            Action::Edit(Edit::Expire(_)) => {
                self.differences.push("expires in a snippet has no equivalent")
            }
            _ => return Err(NO_FILTER.to_owned()),
        }
        Ok(())
    }

    fn add_redirect(
        &mut self,
        status: Status,
        location: &Text,
        group_is_path: bool,
    ) -> Result<(), String> {
        let redirect = Redirect::new(status, location, group_is_path).ok_or(
            "a RequestRedirect cannot give its status or location; redirect to a fixed URL without a query, or to a host and $request_uri",
        )?;
        if redirect.replaces_path() {
            self.differences.push("a redirect to a fixed path keeps the request's query");
        }
        self.redirect = Some(redirect);
        Ok(())
    }
}

impl Headers {
    /// Replaces an earlier edit of that header. An empty value removes it.
    fn put(&mut self, name: &HeaderName, value: String) {
        let name = name.to_string();
        self.set.remove(&name);
        self.remove.remove(&name);
        if value.is_empty() {
            self.remove.insert(name);
        } else {
            self.set.insert(name, value);
        }
    }

    /// `side` is `Request` or `Response`.
    pub fn filter(&self, side: &str) -> Option<Value> {
        let pairs = |all: &BTreeMap<String, String>| {
            Vec::from_iter(all.iter().map(|(name, value)| json!({"name": name, "value": value})))
        };
        let removed = Vec::from_iter(self.remove.iter().map(|name| json!(name)));
        let lists = [("set", pairs(&self.set)), ("add", pairs(&self.add)), ("remove", removed)];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
        let settings = Map::from_iter(lists.map(|(name, list)| (name.to_owned(), list.into())));
        let field = format!("{}HeaderModifier", side.to_lowercase());
        (!settings.is_empty())
            .then(|| json!({"type": format!("{side}HeaderModifier"), field: settings}))
    }
}

fn belongs_to_auth(name: &HeaderName, policy: &Policy) -> bool {
    policy.auth.as_ref().is_some_and(|auth| {
        (auth.basic.is_some() && name.as_str() == "authorization")
            || auth.external.iter().any(|it| it.forwarded_headers.contains(name))
    })
}

/// Without its edit, the header would be whatever the client or the pod sent.
fn fixed(name: &HeaderName, value: &Text) -> Result<String, String> {
    let text = value.is_constant().then(|| value.with_placeholders(""));
    if text.as_ref().is_some_and(|text| text.len() > MAX_VALUE_BYTES) {
        return Err(format!(
            "its header {name} is over a filter's limit of 4,096 bytes; shorten it"
        ));
    }
    text.ok_or_else(|| {
        format!(
            "its header {name} has a variable, which a filter cannot fill in; give it a fixed value"
        )
    })
}

fn header_match(Condition { subject, test, negated }: &Condition) -> Option<Value> {
    let ([Piece::Variable(variable)], false) = (subject.0.as_slice(), negated) else { return None };
    let (name, kind, value) = match (variable, test) {
        (Variable::Header(name), Test::Equals(text)) if text.is_constant() => {
            (&**name, "Exact", text.with_placeholders(""))
        }
        (Variable::Header(name), Test::Matches(pattern)) => {
            (&**name, "RegularExpression", from_start(pattern) + ".*")
        }
        (Variable::Cookie(name), Test::Equals(text)) if text.is_constant() => {
            let pair = format!("{name}={}", text.with_placeholders(""));
            let pair = Pattern::starting_with(&pair, hawser_model::Case::Sensitive);
            ("cookie", "RegularExpression", format!("(?:.*[;,] *)?{}(?:[;,].*)?", pair.source()))
        }
        _ => return None,
    };
    Some(json!({"name": name, "type": kind, "value": value}))
}
