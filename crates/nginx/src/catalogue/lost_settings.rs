//! The keys of ingress-nginx's ConfigMap that Hawser does not read, and what is lost with each.
//! Some that older versions had are here too, since ConfigMaps outlive them.

use crate::values::scalars::boolean;

/// Keys that share one loss.
pub(super) struct Group {
    /// Separated by spaces. ingress-nginx's default follows a `=`, where that value loses nothing.
    keys: &'static str,
    pub loss: &'static str,
    pub is_noticed: bool,
}

pub struct LostSetting {
    pub name: &'static str,
    default: Option<&'static str>,
    /// What Hawser does in its place, in whole sentences.
    pub loss: &'static str,
    /// Whether a user could tell that the key has no effect.
    pub is_noticed: bool,
}

pub fn find(name: &str) -> Option<LostSetting> {
    GROUPS.iter().flat_map(Group::settings).find(|setting| setting.name == name)
}

impl Group {
    pub fn settings(&self) -> impl Iterator<Item = LostSetting> {
        self.keys.split_whitespace().map(|key| {
            let (name, default) = key.split_once('=').unzip();
            let name = name.unwrap_or(key);
            LostSetting { name, default, loss: self.loss, is_noticed: self.is_noticed }
        })
    }
}

impl LostSetting {
    pub fn is_default(&self, raw: &str) -> bool {
        let raw = raw.trim();
        self.default.is_some_and(|default| match default.parse() {
            Ok(switch) => boolean(raw) == Ok(switch),
            Err(_) => raw == default,
        })
    }
}

pub(super) const GROUPS: &[Group] = &[
    Group {
        keys: "use-geoip=false use-geoip2=false geoip2-autoreload-in-minutes=0",
        loss: "GeoIP is not supported, so no variable or header tells a client's country.",
        is_noticed: true,
    },
    Group {
        keys: "enable-owasp-modsecurity-crs=false enable-owasp-core-rules=false",
        loss: "Hawser has no web application firewall (ModSecurity), so no request is checked \
            against the OWASP rules.",
        is_noticed: true,
    },
    Group {
        keys: "enable-opentracing=false zipkin-collector-host jaeger-collector-host \
            jaeger-endpoint datadog-collector-host",
        loss: "Hawser sends spans only by OTLP. Set `enable-opentelemetry` and \
            `otlp-collector-host`.",
        is_noticed: true,
    },
    Group {
        keys: "opentelemetry-location-operation-name",
        loss: "A request has one span, which `opentelemetry-operation-name` names.",
        is_noticed: false,
    },
    Group {
        keys: "opentelemetry-config",
        loss: "It named the file to which ingress-nginx wrote the other settings for tracing.",
        is_noticed: false,
    },
    Group {
        keys: "opentracing-operation-name opentracing-location-operation-name \
            opentracing-trust-incoming-span zipkin-collector-port zipkin-service-name \
            zipkin-sample-rate jaeger-collector-port jaeger-service-name \
            jaeger-propagation-format jaeger-sampler-type jaeger-sampler-param \
            jaeger-sampler-host jaeger-sampler-port jaeger-trace-context-header-name \
            jaeger-debug-header jaeger-baggage-header jaeger-trace-baggage-header-prefix \
            datadog-collector-port datadog-service-name datadog-environment \
            datadog-operation-name-override datadog-priority-sampling datadog-sample-rate",
        loss: "It only tunes OpenTracing, and Hawser sends spans only by OTLP.",
        is_noticed: false,
    },
    Group {
        keys: "main-snippet stream-snippet",
        loss: "Hawser runs no nginx configuration and no Lua, so whatever this added is gone.",
        is_noticed: true,
    },
    Group {
        keys: "plugins",
        loss: "Lua is not supported, so whatever the plugins did is gone.",
        is_noticed: true,
    },
    Group {
        keys: "lua-shared-dicts",
        loss: "Lua is not supported, and this only gave it memory.",
        is_noticed: false,
    },
    Group {
        keys: "access-log-path=/var/log/nginx/access.log http-access-log-path \
            stream-access-log-path error-log-path=/var/log/nginx/error.log enable-syslog=false \
            syslog-host",
        loss: "The access log goes only to standard output, and Hawser's own log to standard error.",
        is_noticed: true,
    },
    Group {
        keys: "skip-access-log-urls disable-http-access-log=false access-log-params",
        loss: "Every request is logged, unless `disable-access-log` or its Ingress's \
            `enable-access-log` says otherwise.",
        is_noticed: true,
    },
    Group {
        keys: "log-format-stream",
        loss: "Connections to TCP services are not logged.",
        is_noticed: true,
    },
    Group {
        keys: "log-format-escape-none=false",
        loss: "The access log always escapes what a client sent.",
        is_noticed: true,
    },
    Group {
        keys: "enable-auth-access-log=false",
        loss: "A question to an auth service has no line of its own in the access log.",
        is_noticed: true,
    },
    Group {
        keys: "error-log-level syslog-port debug-connections disable-stream-access-log \
            enable-access-log-for-default-backend",
        loss: "It only tunes nginx's logs. Hawser logs requests for unknown hosts too, and has \
            `--log-level` for its own log.",
        is_noticed: false,
    },
    Group {
        keys: "bind-address disable-ipv6=false",
        loss: "Hawser listens on every address of its pod.",
        is_noticed: true,
    },
    Group {
        keys: "disable-ipv6-dns=false",
        loss: "An ExternalName may resolve to IPv6 addresses.",
        is_noticed: true,
    },
    Group {
        keys: "nginx-status-ipv4-whitelist=127.0.0.1 nginx-status-ipv6-whitelist=::1",
        loss: "Hawser has no `/nginx_status`. Its metrics have the same figures.",
        is_noticed: true,
    },
    Group {
        keys: "annotation-value-word-blocklist",
        loss: "No annotation is refused for a word in it. Snippets are translated, and never run as \
            written.",
        is_noticed: true,
    },
    Group {
        keys: "ssl-ecdh-curve=auto ssl-dh-param",
        loss: "Key exchange uses OpenSSL's default curves, and a standard group of 2048 bits for \
            DHE.",
        is_noticed: true,
    },
    Group {
        keys: "ssl-early-data=false",
        loss: "Hawser accepts no early data, so a resumed TLS 1.3 session takes one more round \
            trip.",
        is_noticed: true,
    },
    Group {
        keys: "ssl-session-ticket-key",
        loss: "Each replica makes its own keys for session tickets, so a session resumes only on \
            the replica that began it.",
        is_noticed: true,
    },
    Group {
        keys: "proxy-stream-timeout=600s proxy-stream-next-upstream=true \
            proxy-stream-next-upstream-tries=3 proxy-stream-next-upstream-timeout=600s",
        loss: "A TCP service's connection is closed after 600 s of silence, and is tried on up to \
            three pods.",
        is_noticed: true,
    },
    Group {
        keys: "proxy-stream-responses=1",
        loss: "A UDP flow ends after 60 s without a datagram, however many replies it has had.",
        is_noticed: true,
    },
    Group {
        keys: "limit-conn-zone-variable=$binary_remote_addr",
        loss: "Rate limits count by the client's address.",
        is_noticed: true,
    },
    Group {
        keys: "global-rate-limit-memcached-host",
        loss: "Each replica counts rate limits for itself.",
        is_noticed: true,
    },
    Group {
        keys: "global-rate-limit-memcached-port global-rate-limit-memcached-connect-timeout \
            global-rate-limit-memcached-max-idle-timeout global-rate-limit-memcached-pool-size \
            global-rate-limit-status-code",
        loss: "It only tunes rate limits across replicas, and each of Hawser's replicas counts for \
            itself.",
        is_noticed: false,
    },
    Group {
        keys: "gzip-disable",
        loss: "Responses are compressed for every client that accepts gzip.",
        is_noticed: true,
    },
    Group {
        keys: "disable-proxy-intercept-errors=false",
        loss: "A pod's errors are replaced wherever `custom-http-errors` lists them. The annotation \
            of this name turns that off for one Ingress.",
        is_noticed: true,
    },
    Group {
        keys: "default-type=text/html",
        loss: "An answer of the proxy's own is `text/html`, unless its snippet has a \
            `default_type`.",
        is_noticed: true,
    },
    Group {
        keys: "app-root upstream-hash-by upstream-hash-by-subset=false upstream-hash-by-subset-size",
        loss: "Set the annotation of this name on each Ingress that needs it.",
        is_noticed: true,
    },
    Group {
        keys: "worker-shutdown-timeout enable-serial-reloads",
        loss: "Hawser reloads only for the operator's settings, and `--drain-timeout` says how long \
            old connections then last.",
        is_noticed: false,
    },
    Group {
        keys: "brotli-level brotli-min-length brotli-types",
        loss: "Hawser compresses with gzip, as `gzip-types` and `gzip-min-length` say.",
        is_noticed: false,
    },
    Group {
        keys: "keep-alive-requests upstream-keepalive-requests upstream-keepalive-time \
            http2-max-requests",
        loss: "HAProxy closes a connection when it is idle, and not for its age or its number of \
            requests.",
        is_noticed: false,
    },
    Group {
        keys: "client-header-buffer-size http2-max-field-size http2-max-header-size",
        loss: "`large-client-header-buffers` sets the room for headers, in every version of HTTP.",
        is_noticed: false,
    },
    Group {
        keys: "proxy-protocol-header-timeout",
        loss: "`client-header-timeout` covers the PROXY header too.",
        is_noticed: false,
    },
    Group {
        keys: "max-worker-connections max-worker-open-files worker-cpu-affinity enable-multi-accept \
            enable-aio-write reuse-port map-hash-bucket-size server-name-hash-max-size \
            server-name-hash-bucket-size proxy-headers-hash-max-size \
            proxy-headers-hash-bucket-size variables-hash-bucket-size variables-hash-max-size \
            http2-max-concurrent-streams grpc-buffer-size-kb ssl-buffer-size \
            ssl-session-cache ssl-session-cache-size enable-dynamic-tls-records",
        loss: "It only tunes nginx. Hawser sizes HAProxy from its pod's limits.",
        is_noticed: false,
    },
    Group {
        keys: "forwarded-for-proxy-protocol-header",
        loss: "ingress-nginx used it only for its own internal requests.",
        is_noticed: false,
    },
];

#[test]
fn no_key_is_both_read_and_lost_or_lost_twice() {
    let read = super::settings::with_annotation_defaults().map(|entry| entry.name);
    let lost = GROUPS.iter().flat_map(Group::settings).map(|setting| setting.name);
    let mut seen = std::collections::BTreeSet::new();
    for name in read.chain(lost) {
        assert!(seen.insert(name), "{name}");
    }
}
