//! What to do next about the difference between HAProxy and the model. Nothing here does I/O.

use hawser_model::{Model, Touched};

use super::outcome::LoadReason;
use crate::render::header_room;

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub has_worker: bool,
    pub load_needed: Option<LoadReason>,
    /// The pause since the last load is over.
    pub may_load: bool,
    /// The model has changes that the worker has not been sent.
    pub has_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Nothing,
    /// Send runtime commands, and then decide again.
    Update,
    Load(LoadReason),
    /// Only a load would help, and the last one was too recent.
    Wait,
}

impl State {
    /// Whether we know what the worker holds, so that runtime commands can bring it up to date.
    pub fn trusts_worker(self) -> bool {
        self.has_worker && self.load_needed.is_none_or(LoadReason::leaves_worker_usable)
    }

    pub fn decide(self) -> Decision {
        match self.load_needed {
            // Routes and endpoints do not wait for a load, which may go on failing.
            _ if self.trusts_worker() && self.has_changes => Decision::Update,
            Some(reason) if self.may_load => Decision::Load(reason),
            _ if self.trusts_worker() => Decision::Nothing,
            _ => Decision::Wait,
        }
    }
}

/// The change, if there is one, that no runtime command can make. `room` is the room for headers that
/// the worker was loaded with.
pub fn reason_to_load(
    running: &Model,
    desired: &Model,
    touched: &Touched,
    room: u32,
) -> Option<LoadReason> {
    // A port's backend is a map entry, and all else about the port is in its `bind` line.
    let binds = |model: &Model| {
        let services = model.listeners.tcp.iter();
        Vec::from_iter(services.map(|(port, service)| (*port, service.expect_proxy_header)))
    };
    let hosts = touched.hosts.iter().filter_map(|id| desired.hosts.get(id));
    if touched.settings && !running.settings.same_for_proxy(&desired.settings) {
        Some(LoadReason::Settings)
    } else if touched.listeners && binds(running) != binds(desired) {
        Some(LoadReason::TcpPorts)
    } else if header_room(desired, hosts, room) > room {
        Some(LoadReason::HeaderRoom)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use hawser_model::{Policy, Settings, TcpService};

    use super::Decision::*;
    use super::*;
    use crate::tests::{backend, everything, model_with};

    #[test]
    fn a_trusted_worker_is_updated_at_once_and_any_other_waits_for_its_load() {
        use LoadReason::{CommandFailed, Settings, Start};
        for (has_worker, load_needed, may_load, has_changes, wanted) in [
            (false, Some(Start), true, true, Load(Start)),
            (false, Some(Start), false, true, Wait),
            (true, None, true, false, Nothing),
            (true, None, false, true, Update),
            (true, Some(Settings), true, true, Update),
            (true, Some(Settings), false, true, Update),
            (true, Some(Settings), true, false, Load(Settings)),
            (true, Some(Settings), false, false, Nothing),
            (true, Some(CommandFailed), true, true, Load(CommandFailed)),
            (true, Some(CommandFailed), false, true, Wait),
            (true, Some(LoadReason::DynamicUpdatesOff), false, true, Wait),
        ] {
            let state = State { has_worker, load_needed, may_load, has_changes };
            assert_eq!(state.decide(), wanted, "{state:?}");
        }
    }

    #[test]
    fn only_settings_binds_and_more_room_for_headers_need_a_load() {
        let with_port = |service, expect_proxy_header| {
            let mut model = model_with(Policy::default());
            let service = TcpService { backend: backend(service), expect_proxy_header };
            model.listeners.tcp.insert(5432, service);
            model
        };
        let running = with_port("db", false);
        let with_policy = |policy| Model { hosts: model_with(policy).hosts, ..running.clone() };
        let with_room = |room| with_policy(Policy { header_room: Some(room), ..Policy::default() });
        let settings = Arc::new(Settings { hsts: None, ..Settings::default() });
        for (desired, wanted) in [
            (with_policy(Policy { body_limit: Some(1), ..Policy::default() }), None),
            (with_port("other", false), None),
            (with_room(32 << 10), None),
            (with_port("db", true), Some(LoadReason::TcpPorts)),
            (model_with(Policy::default()), Some(LoadReason::TcpPorts)),
            (with_room(33 << 10), Some(LoadReason::HeaderRoom)),
            (Model { settings, ..running.clone() }, Some(LoadReason::Settings)),
        ] {
            assert_eq!(reason_to_load(&running, &desired, &everything(&desired), 32 << 10), wanted);
        }
    }
}
