//! The features of Gateway API that Hawser claims, in a GatewayClass's status and in the manual.

/// Each name with what it means, sorted by name as the specification demands.
pub const FEATURES: &[(&str, &str)] = &[
    ("BackendTLSPolicy", "TLS from the Gateway to a Service's pods"),
    ("BackendTLSPolicySANValidation", "`subjectAltNames` in a BackendTLSPolicy"),
    ("GRPCRoute", "Routing gRPC by service, method and headers"),
    ("GRPCRouteNamedRouteRule", "Names on a GRPCRoute's rules"),
    ("GRPCRouteRequestHeaderModifier", "Editing the headers of gRPC requests"),
    ("Gateway", "GatewayClasses, Gateways and their listeners"),
    ("GatewayAddressEmpty", "An entry of `spec.addresses` without a value, which is given one"),
    ("GatewayBackendClientCertificate", "A client certificate for TLS to backends"),
    ("GatewayFrontendClientCertificateValidation", "Requiring a certificate from clients"),
    (
        "GatewayFrontendClientCertificateValidationInsecureFallback",
        "Admitting clients whose certificate is missing or invalid",
    ),
    (
        "GatewayHTTPListenerIsolation",
        "A request reaches only the routes of the listener that best matches its host",
    ),
    (
        "GatewayHTTPSListenerDetectMisdirectedRequests",
        "421 when the host belongs to another listener than the SNI",
    ),
    ("GatewayInfrastructure", "Labels and annotations from `spec.infrastructure`"),
    ("GatewayPort8080", "A listener on port 8080"),
    (
        "GatewayRouteHostnameIntersectionPrecedence",
        "Precedence among routes whose hostnames match the same request",
    ),
    ("GatewayStaticAddresses", "Asking for an IP address in `spec.addresses`"),
    ("HTTPRoute", "Routing by host, path and headers, with weights, redirects and request headers"),
    ("HTTPRoute303RedirectStatusCode", "Redirects with 303"),
    ("HTTPRoute307RedirectStatusCode", "Redirects with 307"),
    ("HTTPRoute308RedirectStatusCode", "Redirects with 308"),
    (
        "HTTPRouteBackendProtocolH2C",
        "HTTP/2 without TLS to a Service whose `appProtocol` asks for it",
    ),
    ("HTTPRouteBackendProtocolWebSocket", "WebSockets to backends"),
    ("HTTPRouteBackendRequestHeaderModification", "Editing request headers for one backend"),
    ("HTTPRouteBackendTimeout", "`timeouts.backendRequest`"),
    ("HTTPRouteBackendURLRewrite", "Rewriting the URL for one backend"),
    ("HTTPRouteCORS", "The CORS filter"),
    ("HTTPRouteDestinationPortMatching", "Attaching a route to the listeners on one port"),
    ("HTTPRouteHostRewrite", "Rewriting the host"),
    ("HTTPRouteMethodMatching", "Matching the method"),
    ("HTTPRouteNamedRouteRule", "Names on an HTTPRoute's rules"),
    ("HTTPRouteParentRefPort", "`port` in a route's `parentRefs`"),
    ("HTTPRoutePathRedirect", "Redirects to another path"),
    ("HTTPRoutePathRewrite", "Rewriting the path"),
    ("HTTPRoutePortRedirect", "Redirects to another port"),
    ("HTTPRouteQueryParamMatching", "Matching query parameters"),
    ("HTTPRouteRequestMirror", "Mirroring requests"),
    ("HTTPRouteRequestMultipleMirrors", "Several mirrors on one rule"),
    ("HTTPRouteRequestPercentageMirror", "Mirroring a share of the requests"),
    ("HTTPRouteRequestTimeout", "`timeouts.request`"),
    ("HTTPRouteResponseHeaderModification", "Editing response headers"),
    ("HTTPRouteRetryCodes", "Retries on chosen status codes"),
    ("HTTPRouteRetryConnectionError", "Retries when a connection fails"),
    ("HTTPRouteSchemeRedirect", "Redirects to another scheme"),
    ("ListenerSet", "Adding listeners to a Gateway from other objects"),
    ("ReferenceGrant", "References to other namespaces"),
    ("TCPRoute", "Forwarding TCP"),
    ("TLSRoute", "Passing TLS through, by SNI"),
    ("TLSRouteModeMixed", "Passing through and terminating TLS on one port"),
    ("TLSRouteModeTerminate", "Terminating TLS, and forwarding TCP"),
    ("UDPRoute", "Forwarding UDP"),
];

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "<!-- `make docs` writes the table of features. -->\n";
    const END: &str = "<!-- The table of features ends here. -->\n";

    #[test]
    fn the_features_are_sorted_and_fit_in_a_status() {
        assert!(FEATURES.is_sorted_by(|first, second| first.0 < second.0));
        assert!(FEATURES.len() <= 64);
    }

    #[test]
    fn the_manual_lists_every_feature() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gateway-api.md");
        let found = std::fs::read_to_string(path).unwrap();
        let (before, rest) = found.split_once(START).unwrap();
        let (_, after) = rest.split_once(END).unwrap();
        let rows = FEATURES.iter().map(|(name, meaning)| format!("| `{name}` | {meaning} |\n"));
        let rows = String::from_iter(rows);
        let wanted =
            format!("{before}{START}\n| Feature | Meaning |\n|---|---|\n{rows}\n{END}{after}");
        if std::env::var_os("WRITE_DOCS").is_some() {
            std::fs::write(path, wanted).unwrap();
        } else {
            assert!(found == wanted, "docs/gateway-api.md differs from its table; run `make docs`");
        }
    }
}
