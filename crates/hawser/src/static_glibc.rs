//! Keeps the static binary independent of the distribution that it runs on.

use std::ffi::{c_char, c_int};

/// To look up a host or a user, glibc loads the plugins that `/etc/nsswitch.conf` names. Those are
/// built for the machine's glibc, and can crash a program that carries another. Since glibc 2.34,
/// `files` and `dns` need no plugin.
///
/// Call this before any thread starts.
#[allow(unsafe_code)]
pub fn use_only_built_in_lookups() {
    // Declared in glibc's <nss.h>.
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both strings end in a null and live forever, and no lookup is under way.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
