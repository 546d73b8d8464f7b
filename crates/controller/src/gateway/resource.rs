//! Where the API server keeps each kind of Gateway API.

use hawser_translate::Kind;
use kube::api::{ApiResource, GroupVersionKind};

pub fn resource(kind: Kind) -> ApiResource {
    let (group, version) = kind.api_version().split_once('/').unwrap_or_default();
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind.name()))
}

#[test]
fn each_kind_has_the_plural_of_its_crd() {
    assert_eq!(
        Kind::OF_GATEWAY_API.map(|kind| resource(kind).plural).join(" "),
        "gatewayclasses gateways listenersets httproutes grpcroutes tlsroutes tcproutes udproutes \
         referencegrants backendtlspolicies"
    );
}
