//! Turns a model into the files that HAProxy loads.

mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;

use hawser_model::{IpNet, Model, Pattern};
use tera::{Context, Tera};

use crate::Options;
use crate::layout::assets::Asset;
use crate::layout::certificates::{self, Listing, Stored};
use crate::layout::{self, Entry, policies, routes};
use variables::{LISTS, Variables};

const MAIN: &str = "haproxy.cfg.tera";

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../templates/", $name)))),*] };
}

pub struct Template(Tera);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl From<tera::Error> for TemplateError {
    fn from(error: tera::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
        Self(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

pub struct File {
    pub path: String,
    pub content: String,
}

/// What one load depends on, besides the options and the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub stopping: bool,
    /// The room for headers that an earlier load had. It is kept, so that no tenant can cause
    /// reloads by asking for more and less in turn.
    pub header_room: u32,
}

/// The room for headers that these hosts need, in a few steps up to the operator's limit.
pub(crate) fn header_room<'a>(
    model: &Model,
    hosts: impl Iterator<Item = &'a std::sync::Arc<hawser_model::Host>>,
    before: u32,
) -> u32 {
    let policies =
        hosts.flat_map(|host| host.all_routes()).filter_map(|route| route.policy.as_ref());
    let asked = policies.filter_map(|policy| policy.header_room).max().unwrap_or_default();
    let stepped = asked.checked_next_power_of_two().unwrap_or(u32::MAX).max(before);
    stepped.min(model.settings.most_header_room).max(model.settings.header_room)
}

impl Template {
    /// An operator's own template replaces the main one, and may include the built-in parts.
    pub fn new(own: Option<&str>) -> Result<Self, TemplateError> {
        let templates = built_in![
            "haproxy.cfg.tera",
            "parts/backends.tera",
            "parts/client-address.tera",
            "parts/defaults.tera",
            "parts/dispatch.tera",
            "parts/forwarding.tera",
            "parts/global.tera",
            "parts/listeners.tera",
            "parts/normalising.tera",
            "parts/patterns.tera",
            "parts/plain-requests.tera",
            "parts/policy.tera",
            "parts/policy/access.tera",
            "parts/policy/balancing.tera",
            "parts/policy/client-certificates.tera",
            "parts/policy/cors.tera",
            "parts/policy/edits.tera",
            "parts/policy/error-pages.tera",
            "parts/policy/script.tera",
            "parts/profile.tera",
            "parts/proxy-protocol.tera",
            "parts/request-checks.tera",
            "parts/routing.tera",
            "parts/simple-routes.tera",
            "parts/tcp.tera",
        ];
        let mut tera = Tera::new();
        tera.add_raw_templates(
            templates.map(|(name, text)| (name, own.filter(|_| name == MAIN).unwrap_or(text))),
        )?;
        Ok(Self(tera))
    }

    pub fn render(
        &self,
        options: &Options,
        moment: Moment,
        model: &Model,
    ) -> Result<Vec<File>, TemplateError> {
        let context = Context::from_serialize(&Variables::new(options, moment, model))?;
        // HAProxy refuses a file whose last line is unfinished.
        let config = self.0.render(MAIN, &context)? + "\n";
        let mut files = vec![
            File::new(layout::CONFIG, config),
            File::new(layout::AGENT_CONFIG, include_str!("../../templates/agent.cfg").to_owned()),
            File::new(certificates::LIST, certificate_list(model)),
        ];
        let assets = BTreeSet::from_iter(Asset::uses(model));
        files.extend(maps(model, &assets).chain(lists(model)));
        let of_hosts = model
            .certificates
            .iter()
            .map(|(id, it)| Stored::certificate(certificates::file(id), it));
        let stored = of_hosts.chain(assets.iter().flat_map(Asset::stored));
        files.extend(stored.map(|stored| File { path: stored.file, content: stored.pem }));
        Ok(files)
    }
}

impl File {
    pub fn leave_out_key(&mut self) {
        const LAST_LINE: &str = "-----END CERTIFICATE-----\n";
        // A key follows its chain.
        if self.path.ends_with(".pem") {
            self.content
                .truncate(self.content.rfind(LAST_LINE).map_or(0, |at| at + LAST_LINE.len()));
            self.content += "# The private key is left out.\n";
        }
    }

    fn new(path: &str, content: String) -> Self {
        Self { path: path.to_owned(), content }
    }
}

fn maps(model: &Model, assets: &BTreeSet<Asset>) -> impl Iterator<Item = File> {
    let fixed = [
        routes::MAP,
        routes::PASSTHROUGH_MAP,
        routes::TCP_MAP,
        policies::MAP,
        policies::RANGES_MAP,
    ];
    let names =
        fixed.map(str::to_owned).into_iter().chain((0..routes::SHARDS).map(routes::pattern_map));
    let mut maps: BTreeMap<_, _> = names.map(|name| (name, String::new())).collect();
    let of_hosts = model.hosts.iter().flat_map(|(name, host)| {
        let entries = routes::entries(name, host).into_iter();
        entries
            .map(|(key, value)| Entry::new(routes::MAP, key, value))
            .chain(routes::passthrough_entry(name, host))
    });
    let none = Entry::new(policies::MAP, policies::NONE, policies::NONE);
    for entry in of_hosts
        .chain(routes::tcp_entries(model))
        .chain([none])
        .chain(assets.iter().flat_map(Asset::entries))
    {
        let _ = writeln!(maps.entry(entry.map).or_default(), "{} {}", entry.key, entry.value);
    }
    maps.into_iter().map(|(path, content)| File { path, content })
}

fn lists(model: &Model) -> [File; 5] {
    let networks = |all: &[IpNet]| all.iter().map(|network| format!("{network}\n")).collect();
    let patterns = |all: &[Pattern]| all.iter().map(|pattern| pattern.limited() + "\n").collect();
    let settings = &model.settings;
    [
        File::new(LISTS.trusted, networks(&settings.forwarding.trusted)),
        File::new(LISTS.direct, networks(settings.proxy_protocol.as_deref().unwrap_or_default())),
        File::new(LISTS.blocked_networks, networks(&settings.blocked.networks)),
        File::new(LISTS.blocked_agents, patterns(&settings.blocked.user_agents)),
        File::new(LISTS.blocked_referers, patterns(&settings.blocked.referers)),
    ]
}

fn certificate_list(model: &Model) -> String {
    let of_hosts = model.hosts.keys().filter_map(|name| Listing::of(model, name));
    [Listing::default_certificate(model)]
        .into_iter()
        .chain(of_hosts)
        .map(|line| format!("{line}\n"))
        .collect()
}
