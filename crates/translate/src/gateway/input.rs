//! The news that the front end for Gateway API takes in.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use hawser_model::{Name, QualifiedName, Socket};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::api;
use crate::report::{Kind, Subject};

/// `None` means that the object is gone.
#[derive(Clone, Debug)]
pub enum GatewayChange {
    Class(Name, Option<Arc<Object<api::Class>>>),
    Gateway(QualifiedName, Option<Arc<Object<api::Gateway>>>),
    ListenerSet(QualifiedName, Option<Arc<Object<api::ListenerSet>>>),
    Route(ObjectKey, Option<Arc<Object<api::Route>>>),
    Grant(QualifiedName, Option<Arc<Object<api::Grant>>>),
    BackendTls(QualifiedName, Option<Arc<Object<api::BackendTlsPolicy>>>),
    NamespaceLabels(Name, Option<BTreeMap<String, String>>),
    /// What is known of the Service of this Gateway.
    Balancer(QualifiedName, Option<Balancer>),
    /// The addresses that Ingresses are given, which the Gateways of the shared class have too.
    SharedAddresses(Vec<Address>),
}

/// One object, trimmed to what translation reads. A write to its status gives an equal value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object<Spec> {
    pub uid: Arc<str>,
    pub generation: i64,
    /// In seconds since 1970.
    pub created: i64,
    pub spec: Spec,
    /// Why the spec could not be read. It then holds only what says whose object it is, and which
    /// requests a route would have taken.
    pub unreadable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectKey {
    pub kind: Kind,
    pub name: QualifiedName,
}

/// A Gateway's Service.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Balancer {
    /// The socket that each of its ports leads to. No two Gateways have the same socket.
    pub sockets: BTreeMap<Port, Socket>,
    pub addresses: Vec<Address>,
    /// Why it is not, or not all, as the Gateway asks, with the remedy. Only the leader knows this.
    pub fault: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub number: u16,
    pub is_udp: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Ip(IpAddr),
    Hostname(String),
}

impl GatewayChange {
    /// The one conversion for watches and files. `spec` is `None` if the object that `meta` names
    /// does not exist. The result is `None` if `kind` is of another API, or no object can have that name.
    pub fn new(kind: Kind, meta: &ObjectMeta, spec: Option<&Value>) -> Option<Self> {
        let name = meta.name.as_deref()?;
        let key = || QualifiedName::new(meta.namespace.as_deref()?, name).ok();
        Some(match kind {
            Kind::GatewayClass => Self::Class(name.parse().ok()?, Object::new(meta, spec)),
            Kind::Gateway => Self::Gateway(key()?, Object::new(meta, spec)),
            Kind::ListenerSet => Self::ListenerSet(key()?, Object::new(meta, spec)),
            Kind::HttpRoute
            | Kind::GrpcRoute
            | Kind::TlsRoute
            | Kind::TcpRoute
            | Kind::UdpRoute => {
                Self::Route(ObjectKey { kind, name: key()? }, Object::new(meta, spec))
            }
            Kind::ReferenceGrant => Self::Grant(key()?, Object::new(meta, spec)),
            Kind::BackendTlsPolicy => Self::BackendTls(key()?, Object::new(meta, spec)),
            Kind::Ingress | Kind::ConfigMap => return None,
        })
    }
}

impl<Spec: DeserializeOwned + Default> Object<Spec> {
    fn new(meta: &ObjectMeta, spec: Option<&Value>) -> Option<Arc<Self>> {
        let written = spec?;
        let (spec, unreadable) = match serde_path_to_error::deserialize(written) {
            Ok(spec) => (spec, None),
            Err(error) => {
                let mut remains = remains(written).into_iter();
                let spec =
                    remains.find_map(|it| serde_json::from_value(it).ok()).unwrap_or_default();
                let cause = format!("it cannot be read (spec.{error}); correct that field");
                (spec, Some(cause))
            }
        };
        Some(Arc::new(Self {
            uid: meta.uid.as_deref().unwrap_or_default().into(),
            generation: meta.generation.unwrap_or_default(),
            created: meta.creation_timestamp.as_ref().map_or(i64::MAX, |time| time.0.as_second()),
            spec,
            unreadable,
        }))
    }
}

impl<Spec> Object<Spec> {
    pub(crate) fn subject(&self, kind: Kind, key: &QualifiedName) -> Subject {
        Subject::new(kind, key.clone(), Some(&self.uid))
    }
}

/// Ever less of a spec that cannot be read whole.
fn remains(spec: &Value) -> [Value; 3] {
    const OWNERSHIP: [&str; 5] =
        ["controllerName", "gatewayClassName", "parentRef", "parentRefs", "targetRefs"];
    let only = |object: &Value, fields: &[&str]| {
        Value::from_iter(fields.iter().filter_map(|&it| Some((it, object.get(it)?.clone()))))
    };
    let with_hosts = only(spec, &[&OWNERSHIP[..], &["hostnames"]].concat());
    let mut with_matches = with_hosts.clone();
    if let Some((object, rules)) =
        with_matches.as_object_mut().zip(spec.get("rules").and_then(Value::as_array))
    {
        object.insert("rules".into(), rules.iter().map(|it| only(it, &["matches"])).collect());
    }
    [with_matches, with_hosts, only(spec, &OWNERSHIP)]
}
