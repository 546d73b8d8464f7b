//! The five kinds of route, as one type. Each kind uses some of its fields.

use std::collections::BTreeMap;

use serde_json::Value;

use super::references::{ParentRef, Reference};
use super::spec_macro::specs;

specs! {
    pub struct Route {
        pub parent_refs: Box<[ParentRef]>,
        pub hostnames: Box<[String]>,
        pub rules: Option<Box<[Rule]>>,
    }

    pub struct Rule {
        pub name: Option<String>,
        pub matches: Box<[Match]>,
        pub filters: Box<[Filter]>,
        pub backend_refs: Box<[BackendRef]>,
        pub timeouts: Timeouts,
        pub retry: Option<Retry>,
        /// The fields of the experimental channel or a newer release, which must not be ignored.
        #[serde(flatten)]
        pub unknown: BTreeMap<String, Value>,
    }

    pub struct Match {
        pub path: Option<PathMatch>,
        pub method: Option<Method>,
        pub headers: Box<[ValueMatch]>,
        pub query_params: Box<[ValueMatch]>,
        #[serde(flatten)]
        pub unknown: BTreeMap<String, Value>,
    }

    pub struct PathMatch {
        pub r#type: Option<String>,
        pub value: Option<String>,
    }

    pub struct GrpcMethod {
        pub r#type: Option<String>,
        pub service: Option<String>,
        pub method: Option<String>,
    }

    pub struct ValueMatch {
        pub r#type: Option<String>,
        pub name: String,
        pub value: String,
    }

    pub struct BackendRef {
        #[serde(flatten)]
        pub target: Reference,
        pub weight: Option<u32>,
        pub filters: Box<[Filter]>,
    }

    pub struct Timeouts {
        pub request: Option<String>,
        pub backend_request: Option<String>,
    }

    pub struct Retry {
        pub attempts: Option<u64>,
        pub backoff: Option<String>,
        pub codes: Box<[u16]>,
    }

    pub struct Filter {
        pub r#type: String,
        pub request_header_modifier: Option<Box<HeaderModifier>>,
        pub response_header_modifier: Option<Box<HeaderModifier>>,
        pub request_redirect: Option<Box<UrlChange>>,
        pub url_rewrite: Option<Box<UrlChange>>,
        pub request_mirror: Option<Box<Mirror>>,
        pub cors: Option<Box<Cors>>,
        pub extension_ref: Option<Box<Reference>>,
    }

    pub struct HeaderModifier {
        pub set: Box<[Header]>,
        pub add: Box<[Header]>,
        pub remove: Box<[String]>,
    }

    pub struct Header {
        pub name: String,
        pub value: String,
    }

    pub struct UrlChange {
        pub scheme: Option<String>,
        pub hostname: Option<String>,
        pub port: Option<u16>,
        pub path: Option<PathChange>,
        pub status_code: Option<u16>,
    }

    pub struct PathChange {
        pub r#type: String,
        pub replace_full_path: String,
        pub replace_prefix_match: String,
    }

    pub struct Mirror {
        pub backend_ref: Reference,
        pub percent: Option<u32>,
        pub fraction: Option<Fraction>,
    }

    pub struct Fraction {
        pub numerator: u32,
        pub denominator: Option<u32>,
    }

    pub struct Cors {
        pub allow_origins: Box<[String]>,
        pub allow_credentials: bool,
        pub allow_methods: Box<[String]>,
        pub allow_headers: Box<[String]>,
        pub expose_headers: Box<[String]>,
        pub max_age: Option<u32>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(untagged)]
pub enum Method {
    Http(String),
    Grpc(GrpcMethod),
}
