//! Whether a stopping replica clears status. `decision` holds the rules, `peers` reads the
//! endpoints, and `procedure` asks both and acts.

mod decision;
mod peers;
mod procedure;

pub use procedure::Shutdown;
