//! What a client has used of its allowance reaches the next worker.

use hawser_e2e::expectation::expect_all;
use hawser_e2e::wait::until_equal;
use hawser_e2e::{World, process};

use super::reload;

#[tokio::test]
async fn a_client_that_has_used_up_its_rate_limit_is_still_refused_after_reloads() {
    const BURST: usize = 20;
    let world = World::new().await;
    let _pod = world.app("web").await;
    let limits = [("limit-rpm", "1"), ("limit-burst-multiplier", &BURST.to_string())];
    world.apply(world.ingress("a").prefix("a.test/", "web").annotated_with(&limits)).await;
    let hawser = world.hawser_with(&[], &[]).await;
    let greedy = hawser.get("http://a.test/").from("192.0.2.7");
    greedy.until("503").await;

    // No request comes between the two, so the second worker must pass on what it was only told.
    for _ in 0..2 {
        let replaced = hawser.worker_pid().await;
        reload(&world, &hawser).await;
        until_equal("the replaced worker running", false, async || process::is_running(replaced))
            .await;
    }
    let mut served = 0;
    for _ in 0..BURST {
        served += usize::from(greedy.outcome().await == "web");
    }
    // Each minute that the test has taken earns the client one request.
    assert!(served < BURST / 2, "{served} requests were served");
    expect_all(&hawser, &["GET http://a.test/ | times 20 -> web"]).await;
}
