//! Any value of any annotation or setting is taken, or refused in one line.

#![no_main]

use hawser_nginx::catalogue::{annotations, settings};

libfuzzer_sys::fuzz_target!(|input: (u16, &str)| {
    let (which, value) = input;
    let entries = Vec::from_iter(annotations::entries().chain(settings::entries()));
    let entry = entries[usize::from(which) % entries.len()];
    if let Err(remedy) = (entry.check)(value) {
        assert!(!remedy.contains('\n'), "{}: {remedy}", entry.name);
    }
});
