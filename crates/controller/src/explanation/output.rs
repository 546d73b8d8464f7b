//! What `hawser explain` prints, as text or as JSON.

use std::fmt;

use hawser_model::Origin;
use serde::{Deserialize, Serialize};

/// Scripts read these names, so they never change.
#[derive(Default, Serialize, Deserialize)]
pub struct Explanation {
    pub url: String,
    /// What the proxy answers itself. `None` if a pod does.
    pub status: Option<u16>,
    pub why: String,
    pub location: Option<String>,
    /// The winner, as `namespace/name`.
    pub ingress: Option<String>,
    /// The winner, if it is no Ingress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<GatewayRoute>,
    /// The Gateway and port that the request arrives at, as `namespace/name:port`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entrance: Option<String>,
    /// The Gateways that have routes for the host too, on addresses of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_gateways: Vec<String>,
    pub host: Option<String>,
    pub rule: Option<String>,
    pub lost: Vec<Loser>,
    pub certificate: Option<ServedCertificate>,
    pub policies: Vec<AppliedPolicy>,
    /// The path and query that the pod gets.
    pub path: Option<String>,
    pub backend: Option<String>,
    /// `None` where the input does not list them.
    pub endpoints: Option<Vec<String>>,
    /// The endpoints that topology-aware routing uses only when no nearer one works.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remote: Vec<String>,
    /// The endpoints that are left out because they accept no connection.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ejected: Vec<String>,
    pub problems: Vec<String>,
}

/// A route of Gateway API. The names have their namespaces.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GatewayRoute {
    pub kind: String,
    pub name: String,
    pub gateway: String,
}

impl GatewayRoute {
    /// `None` for an Ingress.
    pub fn of(origin: &Origin) -> Option<Self> {
        let gateway = origin.gateway.as_ref()?.to_string();
        Some(Self { kind: origin.kind.name().to_owned(), name: origin.name.to_string(), gateway })
    }
}

impl fmt::Display for GatewayRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} of Gateway {}", self.kind, self.name, self.gateway)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Loser {
    /// Empty if `route` is set.
    pub ingress: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<GatewayRoute>,
    pub rule: String,
    pub why: String,
}

#[derive(Serialize, Deserialize)]
pub struct ServedCertificate {
    /// `None` for the default certificate.
    pub secret: Option<String>,
    pub names: Vec<String>,
    /// `None` where the input does not hold it.
    pub expires: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AppliedPolicy {
    pub name: String,
    pub effect: String,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![("Request", self.url.clone())];
        rows.push((
            "Outcome",
            self.status.map_or(self.why.clone(), |status| format!("{status}: {}", self.why)),
        ));
        rows.extend(self.location.clone().map(|location| ("Location", location)));
        rows.extend(self.ingress.clone().map(|ingress| ("Ingress", ingress)));
        rows.extend(self.entrance.clone().map(|entrance| ("Gateway", entrance)));
        rows.extend(self.route.iter().map(|route| ("Route", route.to_string())));
        rows.extend(
            self.rule
                .as_ref()
                .zip(self.host.as_ref())
                .map(|(rule, host)| ("Rule", format!("{rule} of host {host}"))),
        );
        rows.extend(self.lost.iter().map(|it| {
            let owner = it.route.as_ref().map_or(it.ingress.clone(), ToString::to_string);
            ("Lost", format!("{} of {owner}: {}", it.rule, it.why))
        }));
        rows.extend(self.certificate.iter().map(|it| {
            let source = it
                .secret
                .as_ref()
                .map_or("the default one".to_owned(), |secret| format!("Secret {secret}"));
            let detail = it
                .expires
                .as_ref()
                .map(|expires| format!("for {}, expires {expires}", it.names.join(", ")));
            (
                "Certificate",
                format!("{source}, {}", detail.unwrap_or("which is not in the input".to_owned())),
            )
        }));
        rows.extend(
            self.policies.iter().map(|it| ("Policy", format!("{}: {}", it.name, it.effect))),
        );
        rows.extend(self.path.clone().map(|path| ("Path", path)));
        rows.extend(self.backend.clone().map(|backend| ("Backend", backend)));
        let endpoints = self
            .endpoints
            .as_ref()
            .map(|all| if all.is_empty() { "none".to_owned() } else { all.join(", ") });
        rows.extend(
            self.backend
                .as_ref()
                .map(|_| ("Endpoints", endpoints.unwrap_or("not in the input".to_owned()))),
        );
        for (label, pods, meaning) in [
            ("Remote", &self.remote, "used only when no nearer pod works"),
            ("Ejected", &self.ejected, "left out until a connection succeeds"),
        ] {
            rows.extend(
                (!pods.is_empty()).then(|| (label, format!("{}: {meaning}", pods.join(", ")))),
            );
        }
        rows.extend(self.problems.iter().map(|problem| ("Problem", problem.clone())));
        rows.extend(self.other_gateways.iter().map(|gateway| {
            ("Also", format!("Gateway {gateway} has this host too; ask it with --gateway"))
        }));
        rows.iter().try_for_each(|(label, text)| writeln!(f, "{label:<12} {text}"))
    }
}
