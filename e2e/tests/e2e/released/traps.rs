//! The one part of `check`'s JSON that only a cluster can fill.

use hawser_e2e::command::hawser;
use hawser_e2e::control_plane::ControlPlane;
use hawser_e2e::frozen;
use hawser_e2e::objects::ingress_class;

#[tokio::test]
async fn a_trap_keeps_its_fields() {
    let (_plane, world) = ControlPlane::new().await;
    world.apply(ingress_class("nginx", "k8s.io/ingress-nginx")).await;
    let kubeconfig = format!("--kubeconfig={}", world.kubeconfig.display());
    let report = hawser(&["check", &kubeconfig, "-o", "json"], "").await.json();
    frozen::assert_kept("check", &frozen::data("json/traps.yaml"), &report);
}
