//! The files and sockets of HAProxy's folder. Paths are relative to it, since HAProxy runs there.

pub const CONFIG: &str = "haproxy.cfg";
pub const RUNTIME_SOCKET: &str = "runtime.sock";
pub const MASTER_SOCKET: &str = "master.sock";
pub const AGENT_CONFIG: &str = "agent.cfg";
pub const AGENT_SOCKET: &str = "agent.sock";
pub const EXIT_SOCKET: &str = "exit.sock";
pub const RELAY_SOCKET: &str = "relay.sock";
pub const HANDOVER_SOCKET: &str = "handover.sock";
pub const HANDOVER_TLS_SOCKET: &str = "handover-tls.sock";
pub const PEERS_SOCKET: &str = "peers.sock";
/// It lies among the certificates, which leave the disk after a load.
pub const TICKET_KEYS: &str = "certs/tickets.keys";
pub const TLS_SOCKET: &str = "tls.sock";

pub struct File {
    pub path: String,
    pub content: String,
}

impl File {
    /// Removes a private key, so that the file can be shown.
    pub fn leave_out_key(&mut self) {
        const LAST_LINE: &str = "-----END CERTIFICATE-----\n";
        if self.path == TICKET_KEYS {
            self.content = "# The keys are left out.\n".to_owned();
        }
        // A key follows its chain.
        if self.path.ends_with(".pem") {
            self.content
                .truncate(self.content.rfind(LAST_LINE).map_or(0, |at| at + LAST_LINE.len()));
            self.content += "# The private key is left out.\n";
        }
    }

    pub(crate) fn new(path: &str, content: String) -> Self {
        Self { path: path.to_owned(), content }
    }
}
