//! Any snippet is refused, or gives effects that cannot end a header's line.

#![no_main]

use hawser_model::script::{Run, Script};
use hawser_model::{Request, Response, Shared};
use hawser_nginx::snippet::{Context, translate};

libfuzzer_sys::fuzz_target!(|sources: (&str, &str)| {
    let http = translate(sources.0, Context::Http, &[]).unwrap_or_default();
    for context in [Context::Server, Context::Route, Context::Auth] {
        let Ok(snippet) = translate(sources.1, context, &http.variables) else { continue };
        let steps = snippet.locations.into_iter().map(|location| location.steps).chain([snippet.steps]);
        let script = Script {
            host: vec![Shared::new(http.steps.clone())],
            route: steps.map(Shared::new).collect(),
            definitions: Some(Shared::new(http.definitions.clone())),
        };
        let mut run = Run::of_script(&script, Request::get([0; 4].into(), b"/a/%0d%0a?b=1"));
        let headers = [("location", "/a"), ("refresh", "1; url=/a"), ("set-cookie", "a=1; Path=/; Domain=a")];
        let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        let mut response = Response { status: 200, headers, ..Response::default() };

        let mut values = Vec::new();
        for effects in [run.effects(), run.take_auth(&response)] {
            let (request, response) = (effects.request, effects.response);
            let headers = [request.set, response.set, response.add, response.add_unless_failed].concat();
            let urls = effects.answer.and_then(|answer| answer.location).into_iter().chain(effects.target);
            values.extend(headers.into_iter().map(|(_, value)| value).chain(urls.map(Vec::from)));
        }
        values.extend(run.error_page(404).map(|(_, target)| target.into()));
        run.edit_response(&mut response);
        values.extend(response.headers.into_iter().map(|(_, value)| value));
        assert!(values.concat().iter().all(|byte| !byte.is_ascii_control()));
    }
});
