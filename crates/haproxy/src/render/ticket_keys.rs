use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::rand::{SecureRandom, SystemRandom};

/// The size of a key for AES-256, with its name and its key for HMAC.
const KEY_BYTES: usize = 80;

/// The keys of TLS session tickets, oldest first. HAProxy encrypts with the second, and takes tickets
/// of all three. They outlive a reload, so that sessions do too.
#[derive(Clone, Copy)]
pub struct TicketKeys([[u8; KEY_BYTES]; 3]);

impl Default for TicketKeys {
    fn default() -> Self {
        Self([(); 3].map(|()| random_key()))
    }
}

impl TicketKeys {
    /// Drops the oldest key, and returns the new one in Base64.
    pub fn rotate(&mut self) -> String {
        let ([_, second, third], new) = (self.0, random_key());
        self.0 = [second, third, new];
        STANDARD.encode(new)
    }

    pub fn file(&self) -> String {
        self.0.iter().map(|key| STANDARD.encode(key) + "\n").collect()
    }
}

#[expect(
    clippy::expect_used,
    reason = "a key that is not random must never be used, and no input causes this"
)]
fn random_key() -> [u8; KEY_BYTES] {
    let mut key = [0; KEY_BYTES];
    SystemRandom::new().fill(&mut key).expect("the kernel gives random bytes");
    key
}
