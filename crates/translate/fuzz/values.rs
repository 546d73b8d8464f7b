//! Any value of any annotation or setting is taken, or refused in one line.

#![no_main]

use hawser_translate::table::{annotations, settings};

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (which, value) = input;
    let entry = annotations::entries().chain(settings::entries()).cycle().nth(which.into()).unwrap();
    if let Err(remedy) = (entry.check)(value) {
        assert!(!remedy.contains('\n'), "{}: {remedy}", entry.name);
    }
});
