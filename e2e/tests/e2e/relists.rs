//! A list after a gap reaches the proxy whole, so that no state is served which the cluster never had.

use hawser_e2e::api_proxy::{ApiProxy, Fault};
use hawser_e2e::certificates::Pair;
use hawser_e2e::load::Load;
use hawser_e2e::objects::{slice, tls_secret};
use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, Pod, World};

/// Ends the watch of one resource, and holds the list that follows.
async fn partition(api: &ApiProxy, resource: &str) {
    until_equal("the watch running", false, async || {
        api.calls(&[resource, "watch=true"]).is_empty()
    })
    .await;
    let lists = api.calls(&[resource, "limit="]).len();
    api.replace(&[(&[resource, "watch=true"], Fault::Expire), (&[resource], Fault::Hold)]);
    api.close_connections();
    until_equal("a new list", true, async || api.calls(&[resource, "limit="]).len() > lists).await;
}

/// Once this returns, the sync loop has applied whatever reached it before.
async fn move_endpoints(world: &World, hawser: &Hawser) {
    let moved = Pod::start("moved").await;
    world.apply(slice("marker", [&moved])).await;
    hawser.get("http://marker.test/").until("moved").await;
}

async fn site(world: &World, api: &ApiProxy) -> Hawser {
    world.apps(["web", "marker"]).await;
    world.apply(world.ingress("marker").prefix("marker.test/", "marker")).await;
    world.hawser(&[&api.flag(), "--watch-namespace", &world.name]).await
}

#[tokio::test]
async fn an_open_route_on_the_first_page_waits_for_the_protected_one_on_the_last() {
    let world = World::new().await;
    let filler = |n| world.ingress(&format!("m{n}")).class(Some("other")).default_backend("web");
    world.apply_all((0..500).map(|n| filler(n).into())).await;
    let api = ApiProxy::start(&world).await;
    let hawser = site(&world, &api).await;
    partition(&api, "/ingresses").await;
    let admin = world.ingress("z-admin").prefix("a.test/admin", "web");
    world.apply(admin.annotated("whitelist-source-range", "192.0.2.0/24")).await;
    world.apply(world.ingress("a-site").prefix("a.test/", "web")).await;

    let load = Load::start([hawser.get("http://a.test/admin")]).await;
    let second_page = ["/ingresses", "continue="];
    let before = api.calls(&second_page).len();
    api.replace(&[(&second_page, Fault::Hold)]);
    until_equal("the second page", true, async || api.calls(&second_page).len() > before).await;
    move_endpoints(&world, &hawser).await;
    assert_eq!(hawser.get("http://a.test/admin").outcome().await, "404");
    api.heal();
    hawser.serves(&[("http://a.test/", "web"), ("http://a.test/admin", "403")]).await;
    load.finish_with_only(&["404", "403"]).await;
}

#[tokio::test]
async fn the_secrets_that_a_relist_finds_changed_are_applied_in_one_batch() {
    let world = World::new().await;
    let hosts = Vec::from_iter((0..20).map(|n| format!("s{n}.test")));
    let secrets = |name| hosts.iter().map(move |host| tls_secret(host, &Pair::new(name, &[host])));
    let ingress = hosts.iter().fold(world.ingress("a"), |ingress, host| {
        ingress.prefix(&format!("{host}/"), "web").tls(host, host)
    });
    world.apply_all(secrets("old").chain([ingress.into()])).await;
    let api = ApiProxy::start(&world).await;
    let hawser = site(&world, &api).await;
    partition(&api, "/secrets").await;
    world.apply_all(secrets("new")).await;
    let syncs = hawser.metric("hawser_syncs_total").await;
    api.heal();
    for host in &hosts {
        hawser.get(&format!("https://{host}/")).until_certificate("new").await;
    }
    until_equal("the number of syncs", syncs + 1.0, async || {
        hawser.metric("hawser_syncs_total").await
    })
    .await;
}
