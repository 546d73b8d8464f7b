use fastrand::Rng;
use hawser_model::script::Script;
use hawser_model::{Request, Shared};

use super::{Context, syntax, translate};

/// What the snippet does to `GET target`, in short.
fn outcome(source: &str, target: &str) -> String {
    let snippet = translate(source, Context::Route, &[]).unwrap();
    let mut request = Request::get([192, 0, 2, 1].into(), target.as_bytes());
    request.headers =
        vec![("host".into(), "A.test:80".into()), ("cookie".into(), "a=1; beta=yes".into())];
    let effects = Script::join([Shared::new(snippet.steps)])
        .map(|script| script.run(&request))
        .unwrap_or_default();
    let answer =
        effects.answer.map(|it| format!("{} {}", it.status, it.location.unwrap_or_default()));
    let headers = [
        effects.request.set,
        effects.response.set,
        effects.response.set_unless_failed,
        effects.response.add_unless_failed,
    ]
    .concat();
    let headers = headers.into_iter().filter(|(name, _)| name.as_str() != "expires");
    let headers =
        headers.map(|(name, value)| format!("{name}={}", String::from_utf8_lossy(&value)));
    Vec::from_iter(answer.into_iter().chain(effects.target).chain(headers)).join(", ")
}

#[test]
fn directives_do_what_they_do_in_nginx() {
    let cached =
        r#"add_header A 1; if ($request_uri ~* \.(js|css)$) { expires 30d; add_header B "2"; }"#;
    for (source, target, wanted) in [
        ("return 301 https://b.test$request_uri; # moved", "/a?b", "301 https://b.test/a?b"),
        ("if ($host = 'a.test') { return 403; }", "/", "403 "),
        ("if ( $arg_x != \"\" ) { return 403; }", "/?y=1", ""),
        ("if ($arg_x != \"\") { return 403; }", "/?x=1", "403 "),
        ("if ($cookie_beta) { set $a b${host}c; } proxy_set_header X-A $a;", "/", "x-a=ba.testc"),
        ("rewrite ^/old/(.*)$ /new/$1 permanent;", "/old/a%20b?q=1", "301 /new/a%20b?q=1"),
        ("rewrite ^/old/(.*)$ /new?p=$1 break;", "/old/a%26b?q=1", "/new?p=a%26b&q=1"),
        ("rewrite ^ /new? break; return 403;", "/a?q=1", "/new"),
        ("rewrite \"^/[0-9]{2}$\" https://b.test/;", "/12", "302 https://b.test/"),
        (cached, "/a.JS", "cache-control=max-age=2592000, b=2"),
        (cached, "/a.html", "a=1"),
        ("more_set_headers \"A: 1\" 'B: it\\'s $uri';", "/%0d%0aC:1", "a=1, b=it's /%0D%0AC:1"),
        (
            "rewrite ^/api/(.*) /$1 break; location ~ ^/api/admin { deny all; }",
            "/api/admin",
            "403 ",
        ),
        ("location ~ /\\.git { deny all; }", "/a/.git/config", "403 "),
        ("server_tokens off; proxy_set_header Upgrade $http_upgrade; sub_filter a b;", "/", ""),
    ] {
        assert_eq!(outcome(source, target), wanted, "{source}");
    }
}

#[test]
fn what_is_not_understood_is_named_with_its_line() {
    let deep = "if ($a) {".repeat(10_000);
    for (source, words) in [
        ("\n\nproxy_pass http://x;", "line 3: \"proxy_pass\": it is not supported; add a rule"),
        ("if ($host) {\n  limit_req zone=a;\n}", "line 2: \"limit_req\""),
        ("access_by_lua_block { x(); }", "Lua is not supported"),
        ("rewrite ^/a /b last;", "route the request again"),
        ("add_header A $secret;", "the variable \"secret\""),
        ("set $proxy_upstream_name x;", "of your own"),
        ("if (-f $uri) { return 403; }", "write the condition"),
        ("proxy_set_header Content-Length 0;", "frame a message"),
        ("deny 10.0.0.0/40;", "no address or network"),
        ("deny all", "line 1: a directive is not finished"),
        ("add_header A \"b;", "quote is not closed"),
        ("}\nserver {", "closes nothing"),
        ("http-request deny;", "not understood"),
        (&deep, "nested more than two deep"),
    ] {
        let error = translate(source, Context::Route, &[]).unwrap_err();
        assert!(error.contains(words), "{source:.40}: {error}");
    }
}

#[test]
fn whatever_is_quoted_as_nginx_quotes_it_is_read_back_unchanged() {
    for seed in 0..2000 {
        let mut random = Rng::with_seed(seed);
        let word = |random: &mut Rng| {
            String::from_iter(
                (0..random.u8(..8))
                    .filter_map(|_| random.choice(Vec::from_iter("a \"'\\;{}#$\nnü".chars()))),
            )
        };
        let words = Vec::from_iter((0..random.u8(..4)).map(|_| word(&mut random)));
        let quoted = words
            .iter()
            .map(|word| format!(" \"{}\" # c\n", word.replace('\\', "\\\\").replace('"', "\\\"")));
        let parsed = syntax::parse(&format!("name{};", String::from_iter(quoted))).unwrap();
        assert_eq!(parsed[0].arguments, words, "seed {seed}");
    }
}

#[test]
fn any_soup_of_words_is_refused_with_a_line_or_gives_headers_without_control_characters() {
    let parts = [
        "if ",
        "(",
        ")",
        "{",
        "}",
        ";",
        "; ",
        "\"",
        "'",
        "\\",
        "\n",
        " ",
        "$uri ",
        "$",
        "${",
        "~ ",
        "= ",
        "return ",
        "301 ",
        "rewrite ",
        "^/(.*) ",
        "/$1 ",
        "break",
        "add_header A ",
        "more_set_headers A:",
        "location ",
        "deny all;",
        "set $a ",
        "#",
        "\\r",
        "é",
    ];
    let mut accepted = 0;
    for seed in 0..30_000 {
        let mut random = Rng::with_seed(seed);
        let source =
            String::from_iter((0..random.u8(..7)).filter_map(|_| random.choice(parts))) + ";";
        match translate(&source, if random.bool() { Context::Route } else { Context::Server }, &[])
        {
            Err(error) => {
                assert!(error.starts_with("line ") && !error.contains('\n'), "seed {seed}: {error}")
            }
            Ok(snippet) => {
                accepted += 1;
                let script = Script::join([Shared::new(snippet.steps)]);
                let effects = script
                    .map(|it| it.run(&Request::get([0; 4].into(), b"/%0d%0a")))
                    .unwrap_or_default();
                let values = [effects.response.set, effects.response.add_unless_failed]
                    .concat()
                    .into_iter()
                    .map(|(_, value)| value);
                let urls = effects
                    .answer
                    .and_then(|it| it.location)
                    .into_iter()
                    .chain(effects.target)
                    .map(Vec::from);
                assert!(
                    values.chain(urls).flatten().all(|byte| !byte.is_ascii_control()),
                    "seed {seed}"
                );
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}
