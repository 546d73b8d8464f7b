//! The names and labels by which the Gateways' Services are found again.
//!
//! They are a stored format. Under other names a new release would make new Services, and every
//! Gateway would lose its address.

use hawser_model::{Name, QualifiedName};
use ring::digest::{SHA256, digest};

/// Holds a digest of the controller's name, which is no valid value for a label itself.
pub const CONTROLLER_LABEL: &str = "hawser.dev/gateway-controller";
/// Holds `namespace/name`, which may be too long for a label.
pub const GATEWAY_ANNOTATION: &str = "hawser.dev/gateway";
/// With 63 characters in a name, this leaves room for a hyphen and the digest.
const MAX_READABLE_CHARS: usize = 46;

#[derive(Clone)]
pub struct Naming {
    pub controller: String,
    /// Our own, since a Service can select pods only in its namespace.
    pub namespace: Name,
}

impl Naming {
    pub fn controller_digest(&self) -> String {
        short_digest(&self.controller)
    }

    /// Selects this controller's Services, and not those of another installation.
    pub fn selector(&self) -> String {
        format!("{CONTROLLER_LABEL}={}", self.controller_digest())
    }

    pub fn service(&self, gateway: &QualifiedName) -> String {
        self.name(&format!("gw-{}-{}", gateway.namespace, gateway.name), gateway)
    }

    /// The ExternalName Service in the Gateway's own namespace.
    pub fn infrastructure_service(&self, gateway: &QualifiedName) -> String {
        self.name(&format!("gateway-{}", gateway.name), gateway)
    }

    fn name(&self, readable: &str, gateway: &QualifiedName) -> String {
        let readable = String::from_iter(readable.chars().take(MAX_READABLE_CHARS));
        let digest = short_digest(&format!("{} {gateway}", self.controller));
        format!("{}-{digest}", readable.replace('.', "-").trim_end_matches('-'))
    }
}

/// It has 64 bits, so that no tenant can search for a name that gives another's Service.
pub fn short_digest(text: &str) -> String {
    let sum = digest(&SHA256, text.as_bytes());
    sum.as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn naming(controller: &str) -> Naming {
        Naming { controller: controller.to_owned(), namespace: "hawser".parse().unwrap() }
    }

    #[test]
    fn the_names_and_the_label_never_change() {
        let (naming, gateway) = (naming("hawser.dev/gateway"), "shop/web.v2".parse().unwrap());
        assert_eq!(naming.selector(), "hawser.dev/gateway-controller=43aa312e5d23280f");
        assert_eq!(naming.service(&gateway), "gw-shop-web-v2-0cc533ea69b30d70");
        assert_eq!(naming.infrastructure_service(&gateway), "gateway-web-v2-0cc533ea69b30d70");
    }

    #[test]
    fn long_and_similar_names_give_short_and_different_ones() {
        let long = "a".repeat(252);
        let gateways =
            ["a-b/c".to_owned(), "a/b-c".to_owned(), format!("a/{long}1"), format!("a/{long}2")];
        let mut names = std::collections::BTreeSet::new();
        for controller in ["a.test/one", "a.test/two"] {
            for gateway in &gateways {
                let name = naming(controller).service(&gateway.parse().unwrap());
                assert!(name.len() <= 63 && names.insert(name));
            }
        }
    }
}
