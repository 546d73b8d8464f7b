//! How HAProxy's buffers and requests are fitted into the pod's memory.

use hawser_model::Model;

use crate::capacity::{BASE_MEMORY, Capacity};

/// For the headers that the rules add. An auth service's session may take 12 kB of them.
pub const RESERVED_BYTES: u32 = 16 << 10;
/// For the request line, and for HAProxy's own index of the headers.
const BUFFER_OVERHEAD: u32 = 4 << 10;

// What each of these was measured to take, in HAProxy and Hawser together.
const BACKEND_BYTES: u64 = 10 << 10;
const SERVER_BYTES: u64 = 6 << 10;
const CERTIFICATE_BYTES: u64 = 40 << 10;
const TLS_CONNECTION_BYTES: u64 = 40 << 10;
/// A stalled request holds two buffers, and this much in OpenSSL and in its sockets.
const STALLED_REQUEST_BYTES: u64 = 96 << 10;

/// However short the memory is, each namespace may have this many requests open.
const LEAST_REQUEST_SHARE: u64 = 64;
const LEAST_BUFFERS: u64 = 512;

pub struct Sizing {
    pub buffer_bytes: u32,
    /// The memory that traffic may take, if there is a limit.
    traffic_bytes: Option<u64>,
}

impl Sizing {
    pub fn new(capacity: &Capacity, model: &Model, header_room: u32) -> Self {
        let traffic_bytes = capacity.memory.map(|limit| {
            let servers: usize =
                model.backends.values().map(|backend| backend.servers().len()).sum();
            let routes = BACKEND_BYTES * model.backends.len() as u64
                + SERVER_BYTES * servers as u64
                + CERTIFICATE_BYTES * model.certificates.len() as u64;
            limit.saturating_sub(BASE_MEMORY + routes)
        });
        Self { buffer_bytes: header_room + BUFFER_OVERHEAD + RESERVED_BYTES, traffic_bytes }
    }

    /// A request on a hop takes a second connection, and must find one free.
    pub fn client_connections(all_connections: u64) -> u64 {
        all_connections - all_connections / 8
    }

    /// Buffers may take three quarters of the traffic's memory.
    pub fn max_buffers(&self) -> Option<u64> {
        Some((self.traffic_bytes? / 4 * 3 / u64::from(self.buffer_bytes)).max(LEAST_BUFFERS))
    }

    /// How many more requests of one namespace fit, if they all stall. They may fill half of the
    /// traffic's memory, and the rest stays for the other namespaces.
    pub fn room_for_requests(&self, pooled_bytes: u64, tls_connections: u64) -> u64 {
        let used = pooled_bytes + TLS_CONNECTION_BYTES * tls_connections;
        let free = (self.traffic_bytes.unwrap_or(u64::MAX) / 2).saturating_sub(used);
        free / (2 * u64::from(self.buffer_bytes) + STALLED_REQUEST_BYTES)
    }

    pub fn request_share(fitting: u64) -> u64 {
        fitting.clamp(LEAST_REQUEST_SHARE, i32::MAX as u64)
    }
}
