use fastrand::Rng;
use hawser_model::script::Script;
use hawser_model::{Request, Shared};

use super::{Context, Loss, syntax, translate};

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
        (
            "rewrite ^/old/(.*)$ /new/$1 permanent;",
            "/old/a%20b?q=1",
            "301 http://a.test/new/a%20b?q=1",
        ),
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
        (
            "rewrite ^/a(.*) /b$1; rewrite ^/b(.*) /c$1; proxy_set_header U $uri;",
            "/a1?q",
            "/c1?q, u=/c1",
        ),
        ("rewrite ^/(?<rest>.*) /n/$rest break;", "/a%20b", "/n/a%20b"),
        ("rewrite ^ /b?n=1 break; proxy_set_header A $arg_n$request_uri;", "/a", "/b?n=1, a=1/a"),
        ("if ($arg_a) { break; } return 403;", "/?a=1", ""),
        ("set $args $args&b=2;", "/a?a=1", "/a?a=1&b=2"),
        ("return 419;", "/", "419 "),
        ("default_type a/b; return 200 x;", "/a", "200 , content-type=a/b"),
        ("default_type a/b; return 200 x;", "/a.JSON", "200 , content-type=application/json"),
        ("limit_except GET { deny all; }", "/", ""),
        ("rewrite ^ /b break; limit_except POST { allow 10.0.0.0/8; deny all; }", "/", "403 , /b"),
        ("proxy_set_header B $http_a; more_set_input_headers 'A: 1';", "/", "a=1, b=1"),
        ("more_set_input_headers -r 'Cookie: b=2' 'A: 1';", "/", "cookie=b=2"),
        ("proxy_set_header B $http_cookie; more_clear_input_headers Coo*;", "/", ""),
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
        ("rewrite ^/a /b again;", "end it with last"),
        ("content_by_lua_block { ngx.say(\"it's\") }", "Lua is not supported"),
        ("fastcgi_pass a:9000;", "FastCGI is not supported"),
        ("add_header A $secret;", "the variable \"secret\""),
        ("set $proxy_upstream_name x;", "of your own"),
        ("if (-f $uri) { return 403; }", "write the condition"),
        ("more_set_input_headers 'Content-Length: 0';", "frame a message"),
        ("deny 10.0.0.0/40;", "no address or network"),
        ("deny all", "line 1: a directive is not finished"),
        ("add_header A \"b;", "quote is not closed"),
        ("}\nserver {", "closes nothing"),
        ("http-request deny;", "not understood"),
        (&deep, "nested more than two deep"),
    ] {
        let error = translate(source, Context::Route, &[]).unwrap_err().concat();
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
        let parsed = syntax::parse(&format!("name{};", String::from_iter(quoted)), false).unwrap();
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
        "error_page 404 ",
        "more_set_headers -s 200 A:",
        "more_set_input_headers A:",
        "set $args ",
        "limit_except GET ",
        "last",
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
            Err(errors) => {
                let error = errors.concat();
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

#[test]
fn every_bad_directive_is_reported_at_once() {
    let source = "proxy_pass http://a;\nif ($nothing) {\n root /a;\n}\nadd_header A b;\ninclude a;";
    let errors = translate(source, Context::Route, &[]).unwrap_err();
    let lines = Vec::from_iter(errors.iter().map(|error| error.split(':').next().unwrap()));
    assert_eq!(lines, ["line 1", "line 3", "line 2", "line 6"]);
}

#[test]
fn a_directive_that_exposes_nothing_is_left_out_and_named() {
    for (source, context, loss) in [
        ("resolver 10.96.0.10 valid=10s;", Context::Route, Loss::Unnoticed),
        ("ssl_verify_client off;", Context::Server, Loss::Unnoticed),
        ("auth_basic off;", Context::Route, Loss::Unnoticed),
        ("fastcgi_read_timeout 5;", Context::Route, Loss::Unnoticed),
        ("proxy_read_timeout 5;", Context::Auth, Loss::Unnoticed),
        ("proxy_cache static;", Context::Route, Loss::Noticed),
        ("proxy_cache_bypass $http_upgrade;", Context::Route, Loss::Unnoticed),
        ("if ($arg_a) { limit_rate 10k; }", Context::Route, Loss::Noticed),
        ("limit_rate $arg_rate;", Context::Route, Loss::Noticed),
        ("set $limit_rate 10k;", Context::Route, Loss::Noticed),
        ("location /a { limit_rate 10k; }", Context::Server, Loss::Unnoticed),
        ("location /a { proxy_request_buffering off; }", Context::Server, Loss::Unnoticed),
        ("ssl_ocsp_cache off;", Context::Server, Loss::Unnoticed),
        ("real_ip_recursive off;", Context::Server, Loss::Noticed),
        ("types { text/a a; }", Context::Server, Loss::Noticed),
        ("server { listen 81; location / { return 200; } }", Context::Http, Loss::Noticed),
        ("limit_req_zone $host zone=a:1m rate=1r/s;", Context::Http, Loss::Unnoticed),
    ] {
        let snippet = translate(source, context, &[]).unwrap();
        assert_eq!(Vec::from_iter(snippet.losses().map(|(loss, _)| loss)), [loss], "{source}");
    }
    for source in [
        "auth_request /a;",
        "limit_req zone=a;",
        "access_by_lua_block { a }",
        "ssl_verify_client on;",
    ] {
        assert!(translate(source, Context::Http, &[]).is_err(), "{source}");
    }
}

#[test]
fn a_table_is_searched_in_the_order_of_nginx() {
    let http = "map $arg_k $v { hostnames; default none; ~^(?<n>[0-9]+)$ n$n; *.a.test short; *.b.a.test long; X.b.a.test whole; '' empty; }
        geo $arg_k $g { default 0; 10.0.0.0/8 1; 10.1.0.0/16 2; }
        map $loop $loop { default a$loop; }";
    let http = translate(http, Context::Http, &[]).unwrap();
    let route =
        translate("proxy_set_header A $v,$g,$loop;", Context::Route, &http.variables).unwrap();
    let script = Script {
        route: vec![Shared::new(route.steps)],
        definitions: Some(Shared::new(http.definitions)),
        host: Vec::new(),
    };
    for (key, wanted) in [
        ("x.b.a.test", "whole,0,a"),
        ("y.b.a.test", "long,0,a"),
        ("y.a.test", "short,0,a"),
        ("12", "n12,0,a"),
        ("", "empty,0,a"),
        ("10.1.2.3", "none,2,a"),
        ("10.2.0.1", "none,1,a"),
    ] {
        let effects = script.run(&Request::get([0; 4].into(), format!("/?k={key}").as_bytes()));
        assert_eq!(effects.request.set[0].1, wanted.as_bytes(), "{key}");
    }
}

#[test]
fn a_variable_without_a_value_is_empty_in_a_header_and_refused_where_it_could_decide() {
    let names =
        "connection connection_requests request_length upstream_connect_time ssl_client_v_end
        ssl_ciphers proxy_port body_bytes_sent upstream_bytes_received geoip_country_code";
    for name in names.split_whitespace() {
        let source = format!("\nproxy_set_header A a${name};");
        assert_eq!(outcome(&source, "/"), "a=a");
        let losses = Vec::from_iter(translate(&source, Context::Route, &[]).unwrap().losses());
        assert!(
            matches!(&losses[..], [(Loss::Noticed, it)] if it.starts_with("line 2") && it.contains(name)),
            "{losses:?}"
        );
        assert!(translate(&source, Context::Auth, &[]).is_err(), "{name}");
        for deciding in
            ["if ($X = a) { return 403; }", "set $a $X;", "rewrite ^ /$X;", "return 302 /$X;"]
        {
            assert!(
                translate(&deciding.replace('X', name), Context::Route, &[]).is_err(),
                "{deciding}"
            );
        }
    }
}

#[test]
fn a_table_that_cannot_be_translated_costs_only_the_variables_that_depend_on_it() {
    let source = "map $country $blocked { default 0; XX 1; }
        map $geoip_country_code $country { default none; }
        geo $office { ranges; }
        map $uri $fine { default 1; }";
    let http = translate(source, Context::Http, &[]).unwrap();
    assert_eq!(http.losses().count(), 3);
    for (name, is_known) in
        [("blocked", false), ("country", false), ("office", false), ("fine", true)]
    {
        let reader = format!("if (${name}) {{ return 403; }}");
        assert_eq!(translate(&reader, Context::Route, &http.variables).is_ok(), is_known, "{name}");
    }
}
