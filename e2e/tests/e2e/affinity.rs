//! Cookie affinity across routes. `annotations/cases` has that of one route.

use std::collections::BTreeSet;

use futures::future::join_all;
use hawser_e2e::objects::{service, slice};
use hawser_e2e::{Pod, World};

#[tokio::test]
async fn one_cookie_for_two_services_keeps_a_client_on_one_pod_of_each() {
    let world = World::new().await;
    let mut pods = Vec::new();
    for name in ["a", "b"] {
        let own = join_all((0..4).map(async |n| Pod::start(&format!("{name}{n}")).await)).await;
        world.apply_all([service(name), slice(name, &own)]).await;
        pods.push(own);
    }
    let site = world.ingress("site").prefix("a.test/a", "a").prefix("a.test/b", "b");
    world.apply(site.annotated_with(&[("affinity", "cookie"), ("session-cookie-path", "/")])).await;
    let hawser = world.hawser(&[]).await;

    let mut first_pods = BTreeSet::new();
    for paths in [["a", "b"], ["b", "a"]].repeat(10) {
        // As in a browser, each cookie that is set replaces the one before it.
        let (mut cookie, mut visited) = ("other=1".to_owned(), Vec::new());
        for path in paths.repeat(5) {
            let request = hawser.get(&format!("http://a.test/{path}"));
            let reply = request.header("cookie", &cookie).send().await;
            if let Some(set) = reply.header("set-cookie") {
                assert!(set.starts_with("INGRESSCOOKIE=") && set.contains("; Path=/;"), "{set}");
                cookie = set.split(';').next().unwrap().to_owned();
            }
            assert!(reply.outcome().starts_with(path), "{reply:?}");
            visited.push(reply.outcome());
        }
        assert_eq!(BTreeSet::from_iter(&visited).len(), 2, "{visited:?}");
        first_pods.insert(visited.swap_remove(0));
    }
    assert!(first_pods.len() > 2, "new clients all went to {first_pods:?}");
}
