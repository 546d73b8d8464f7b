//! `check` names the features that Hawser lacks, however they are asked for.

use hawser_e2e::command::hawser;
use hawser_e2e::objects::{Ingress, config_map};

const FIREWALL: &str = "no web application firewall (ModSecurity)";
const BLOCKING_FIREWALL: &str = "a firewall (ModSecurity) is not supported";
const FASTCGI: &str = "FastCGI is not supported";
const GEOIP: &str = "GeoIP is not supported";
const LUA: &str = "Lua is not supported";

#[tokio::test]
async fn an_annotation_for_a_firewall_fastcgi_geoip_or_lua_is_called_unsupported() {
    for (name, value, verdict, words) in [
        ("enable-modsecurity", "true", "differs", FIREWALL),
        ("enable-owasp-core-rules", "true", "differs", FIREWALL),
        ("modsecurity-transaction-id", "$request_id", "differs", FIREWALL),
        ("modsecurity-snippet", "SecRuleEngine DetectionOnly", "differs", FIREWALL),
        ("modsecurity-snippet", "SecRuleEngine On", "refused", BLOCKING_FIREWALL),
        ("configuration-snippet", "modsecurity on;", "refused", BLOCKING_FIREWALL),
        ("backend-protocol", "FCGI", "refused", FASTCGI),
        ("fastcgi-index", "index.php", "differs", FASTCGI),
        ("fastcgi-params-configmap", "params", "differs", FASTCGI),
        ("configuration-snippet", "fastcgi_pass php:9000;", "refused", FASTCGI),
        ("server-snippet", "if ($geoip2_city_country_code = XX) { return 403; }", "refused", GEOIP),
        ("server-snippet", "geoip_proxy 10.0.0.0/8;", "refused", GEOIP),
        ("configuration-snippet", "access_by_lua_block { check() }", "refused", LUA),
        ("lua-resty-waf", "active", "works", "neither Lua nor a firewall is supported"),
    ] {
        let ingress = Ingress::new("site", "nginx").prefix("a.test/", "web").annotated(name, value);
        let ran = hawser(&["check", "-f", "-"], ingress.0.to_string()).await;
        ran.says((verdict == "refused").into(), &[&format!("{verdict:8} Ingress"), name, words]);
    }
}

#[tokio::test]
async fn a_key_for_a_firewall_geoip_or_lua_is_called_unsupported() {
    for (name, value, verdict, words) in [
        ("enable-modsecurity", "true", "differs", FIREWALL),
        ("enable-owasp-modsecurity-crs", "true", "differs", FIREWALL),
        ("modsecurity-snippet", "SecRuleEngine On", "refused", BLOCKING_FIREWALL),
        ("use-geoip", "true", "differs", GEOIP),
        ("use-geoip2", "true", "differs", GEOIP),
        ("plugins", "hello_world", "differs", LUA),
        ("lua-shared-dicts", "my_plugin: 5", "works", LUA),
    ] {
        let settings = config_map("ingress-nginx-controller", &[(name, value)]);
        let ran = hawser(&["check", "-f", "-"], settings.to_string()).await;
        ran.says((verdict == "refused").into(), &[&format!("{verdict:8} ConfigMap"), name, words]);
    }
}

#[tokio::test]
async fn a_flag_or_a_value_of_the_chart_for_geoip_is_called_unsupported_and_its_key_is_not_shown() {
    for values in [
        "controller: {maxmindLicenseKey: test-only}",
        "controller: {extraArgs: {maxmind-license-key: test-only}}",
        "controller: {extraArgs: {maxmind-edition-ids: GeoLite2-City}}",
    ] {
        let ran = hawser(&["check", "--values", "-"], values).await;
        ran.says(0, &["differs  controller.", GEOIP]);
        assert!(!ran.out.contains("test-only"), "{ran:?}");
    }
}
