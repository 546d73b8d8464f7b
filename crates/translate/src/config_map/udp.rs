//! `--udp-services-configmap`, whose entries are `PORT: namespace/service:port`.

use std::collections::BTreeMap;

use hawser_model::{BackendId, BackendMode, Protocol, Shared};
use hawser_nginx::quoted;

use crate::engine::Waiting;
use crate::report::{Field, Flag, Reason, Subject};
use crate::resources::{Fault, Reader};

const MAX_PORTS: usize = 1000;

pub fn translate(reader: &mut Reader) -> Result<BTreeMap<u16, BackendId>, Waiting> {
    let mut services = BTreeMap::new();
    let Some(key) = &reader.options.udp_config_map else { return Ok(services) };
    let config_map = match reader.config_map(key)? {
        Ok(config_map) => config_map,
        Err(cause) => {
            let message = format!("ConfigMap {key} {cause}, so no UDP port is served; create it");
            let field = Field::Flag(Flag::UdpServices);
            reader.problems.push(Subject::CommandLine.problem(
                Reason::InvalidSetting,
                field,
                message,
            ));
            return Ok(services);
        }
    };
    for (name, raw) in &config_map.data {
        let (reason, message) = match entry(reader, name, raw) {
            Err(message) => (Reason::InvalidSetting, message),
            Ok(_) if services.len() == MAX_PORTS => {
                (Reason::InvalidSetting, format!("it is skipped; list at most {MAX_PORTS} ports"))
            }
            Ok((port, backend)) => {
                let fault = reader.backend_fault(&backend);
                services.insert(port, backend);
                match fault {
                    Some(Fault::Unusable(fault)) => {
                        (Reason::UnusableBackend, format!("datagrams are dropped, as {fault}"))
                    }
                    Some(Fault::OverLimit(fault)) => (Reason::LimitExceeded, fault.clone()),
                    None => continue,
                }
            }
        };
        reader.problems.push(config_map.problem(reason, name, message));
    }
    Ok(services)
}

fn entry(reader: &Reader, name: &str, raw: &str) -> Result<(u16, BackendId), String> {
    let port = name.parse::<u16>().ok().filter(|port| *port != 0);
    let port = port.ok_or("it is skipped; write a port from 1 to 65535 as the key")?;
    if reader.options.gateway_pools.is_some_and(|pools| pools.ports().contains(&port)) {
        return Err("it is skipped, as the port is within --gateway-ports; choose another".into());
    }
    if reader.options.http3 && port == reader.options.https_port {
        return Err("it is skipped, as --enable-http3 uses the port; choose another".into());
    }
    let malformed = || format!("{} is skipped; write namespace/service:port", quoted(raw));
    Ok((port, backend(raw.trim()).ok_or_else(malformed)?))
}

fn backend(raw: &str) -> Option<BackendId> {
    let (service, port) = raw.split_once(':').filter(|(_, port)| *port != "0")?;
    let mode = Shared::new(BackendMode { protocol: Protocol::Udp, ..BackendMode::PLAIN });
    Some(BackendId::new(service.parse().ok()?, port.parse().ok()?).with_mode(&mode))
}
