//! Any snippet is refused, or gives effects that cannot end a header's line.

#![no_main]

use hawser_model::script::Script;
use hawser_model::{Request, Shared};
use hawser_nginx::snippet::{Context, translate};

libfuzzer_sys::fuzz_target!(|source: &str| {
    for context in [Context::Server, Context::Route, Context::Auth] {
        let Ok(snippet) = translate(source, context, &[]) else { continue };
        let steps = snippet.locations.into_iter().map(|location| location.steps).chain([snippet.steps]);
        let Some(script) = Script::join(steps.map(Shared::new)) else { continue };
        let effects = script.run(&Request::get([0; 4].into(), b"/a/%0d%0a?b=1"));
        let (request, response) = (effects.request, effects.response);
        let headers = [request.set, response.set, response.add, response.add_unless_failed].concat();
        let urls = effects.answer.and_then(|answer| answer.location).into_iter().chain(effects.target);
        let mut bytes = headers.into_iter().map(|(_, value)| value).chain(urls.map(Vec::from)).flatten();
        assert!(bytes.all(|byte| !byte.is_ascii_control()));
    }
});
