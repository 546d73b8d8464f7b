//! The files that hold tenants' data: maps, lists and certificates.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use hawser_model::{IpNet, Model, Pattern, SocketProtocol};

use super::variables::LISTS;
use crate::encoding::assets::Asset;
use crate::encoding::certificates::{self, CrtListLine, StoredPem};
use crate::encoding::{Entry, File, gateway, policies, ranges, routes, shortcuts};

pub fn files(model: &Model, has_gateways: bool) -> Vec<File> {
    let mut files = vec![File::new(certificates::LIST, certificate_list(model))];
    let assets = BTreeSet::from_iter(Asset::uses(model));
    files.extend(maps(model, &assets, has_gateways).chain(lists(model)));
    let of_hosts = (model.certificates.iter())
        .map(|(id, certificate)| StoredPem::certificate(certificates::file(id), certificate));
    let copies = model.hosts.iter().filter(|(_, host)| host.client_ca.is_some());
    let copies = copies.filter_map(|(id, _)| CrtListLine::of(model, id)?.copy);
    let stored = of_hosts.chain(copies).chain(assets.iter().flat_map(Asset::stored));
    files.extend(stored.map(|stored| File { path: stored.file, content: stored.pem }));
    files
}

fn maps(model: &Model, assets: &BTreeSet<Asset>, has_gateways: bool) -> impl Iterator<Item = File> {
    let fixed = [
        routes::MAP,
        routes::PASSTHROUGH_MAP,
        routes::WILDCARDS_MAP,
        routes::TCP_MAP,
        policies::MAP,
        ranges::MAP,
        shortcuts::MAP,
    ];
    let names = fixed
        .into_iter()
        .chain(gateway::MAPS.into_iter().filter(|_| has_gateways))
        .map(str::to_owned)
        .chain((0..routes::SHARDS).map(routes::pattern_map));
    let mut maps: BTreeMap<_, _> = names.map(|name| (name, String::new())).collect();
    let of_hosts = model.hosts.iter().flat_map(|(name, host)| {
        let entries = routes::entries(name, host).into_iter();
        entries
            .map(|(key, value)| Entry::new(routes::map_of(name.table), key, value))
            .chain(gateway::names::entry(name, host))
            .chain(routes::passthrough_entry(name, host))
            .chain(routes::wildcard_entry(name, host))
    });
    let ports =
        model.listeners.gateways.iter().filter(|(it, _)| it.protocol != SocketProtocol::Udp);
    let none = Entry::new(policies::MAP, policies::NONE, policies::NONE);
    for entry in of_hosts
        .chain(routes::tcp_entries(model))
        .chain(ports.filter_map(|(socket, port)| gateway::sockets::entry(socket, port)))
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
    let of_hosts = model.hosts.keys().filter_map(|name| CrtListLine::of(model, name));
    [CrtListLine::default_certificate(model)]
        .into_iter()
        .chain(of_hosts)
        .map(|line| format!("{}\n", line.listed()))
        .collect()
}
