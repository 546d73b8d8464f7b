//! `--tcp-services-configmap`, whose entries are `PORT: namespace/service:port[:PROXY][:PROXY]`.

use std::collections::BTreeMap;

use hawser_model::{BackendId, BackendMode, Protocol, Shared, TcpService};
use hawser_nginx::quoted;

use crate::engine::Waiting;
use crate::report::{Field, Flag, Reason, Subject};
use crate::resources::{Fault, Reader};

const MAX_PORTS: usize = 1000;

pub fn translate(reader: &mut Reader) -> Result<BTreeMap<u16, TcpService>, Waiting> {
    let mut services = BTreeMap::new();
    let Some(key) = &reader.options.tcp_config_map else { return Ok(services) };
    let config_map = match reader.config_map(key)? {
        Ok(config_map) => config_map,
        Err(cause) => {
            let message = format!("ConfigMap {key} {cause}, so no TCP port is served; create it");
            reader.problems.push(Subject::CommandLine.problem(
                Reason::InvalidSetting,
                Field::Flag(Flag::TcpServices),
                message,
            ));
            return Ok(services);
        }
    };
    for (name, raw) in &config_map.data {
        let port = name.parse::<u16>().ok().filter(|port| *port != 0);
        let (reason, message) = match (port, service(raw.trim())) {
            (None, _) => (
                Reason::InvalidSetting,
                "it is skipped; write a port from 1 to 65535 as the key".to_owned(),
            ),
            (_, None) => (
                Reason::InvalidSetting,
                format!("{} is skipped; write namespace/service:port[:PROXY][:PROXY]", quoted(raw)),
            ),
            _ if services.len() == MAX_PORTS => {
                (Reason::InvalidSetting, format!("it is skipped; list at most {MAX_PORTS} ports"))
            }
            (Some(port), Some(service)) => match reader.port_fault(port) {
                Some(cause) => (
                    Reason::InvalidSetting,
                    format!("it is skipped, as the port cannot be used ({cause}); choose another"),
                ),
                None => {
                    let fault = reader.backend_fault(&service.backend);
                    services.insert(port, service);
                    match fault {
                        Some(Fault::Unusable(fault)) => {
                            (Reason::UnusableBackend, format!("connections are closed, as {fault}"))
                        }
                        Some(Fault::OverLimit(fault)) => (Reason::LimitExceeded, fault.clone()),
                        None => continue,
                    }
                }
            },
        };
        reader.problems.push(config_map.problem(reason, name, message));
    }
    Ok(services)
}

fn service(raw: &str) -> Option<TcpService> {
    let mut parts = raw.split(':');
    let backend = BackendId::new(
        parts.next()?.parse().ok()?,
        parts.next().filter(|port| *port != "0")?.parse().ok()?,
    );
    let mut says_proxy = || match parts.next().unwrap_or_default() {
        "" => Some(false),
        word => word.eq_ignore_ascii_case("PROXY").then_some(true),
    };
    let (expect_proxy_header, send_proxy_header) = (says_proxy()?, says_proxy()?);
    let mode = Shared::new(BackendMode {
        protocol: Protocol::Tcp { send_proxy_header },
        ..BackendMode::PLAIN
    });
    parts
        .next()
        .is_none()
        .then(|| TcpService { backend: backend.with_mode(&mode), expect_proxy_header })
}
