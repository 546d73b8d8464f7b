use hawser_model::Model;

use super::ticket_keys::TicketKeys;

/// What one load depends on, besides the options and the model.
#[derive(Clone, Copy, Default)]
pub struct LoadContext {
    pub stopping: bool,
    /// The room for headers that an earlier load had. It is kept, so that no tenant can cause
    /// reloads by asking for more and less in turn.
    pub header_room: u32,
    /// Idle clients have taken every connection lately, so they are given little time.
    pub short_timeouts: bool,
    pub ticket_keys: TicketKeys,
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
    // Doubling keeps the number of reloads small, whatever sizes tenants ask for.
    let stepped = asked.checked_next_power_of_two().unwrap_or(u32::MAX).max(before);
    stepped.min(model.settings.max_header_room).max(model.settings.header_room)
}
