//! No application and no client can make a scrape grow without end.

use hawser_e2e::wait::until_equal;
use hawser_e2e::{Hawser, World};

use crate::forwarding::plain_site;

const COUNTERS: [&str; 2] = ["hawser_requests_total{", "nginx_ingress_controller_requests{"];

/// The lines of one metric in one namespace.
async fn series(hawser: &Hawser, name: &str, world: &World) -> Vec<String> {
    let (text, label) =
        (hawser.probe("/metrics").send().await.text(), format!("\"{}\"", world.name));
    let lines = text.lines().filter(|line| line.starts_with(name) && line.contains(&label));
    lines.map(str::to_owned).collect()
}

async fn until_counted(hawser: &Hawser, world: &World, requests: usize) {
    for name in COUNTERS {
        until_equal(name, requests, async || {
            let value = |line: &String| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap();
            series(hawser, name, world).await.iter().map(value).sum::<usize>()
        })
        .await;
    }
}

async fn answer_with(hawser: &Hawser, url: &str, statuses: std::ops::Range<u16>) {
    let mut connection = hawser.get(url).connect().await.unwrap();
    for status in statuses {
        let request = hawser.get(url).header("x-status", &status.to_string());
        assert_eq!(connection.send(&request).await.unwrap().status, status);
    }
}

#[tokio::test]
async fn beyond_forty_statuses_a_route_counts_them_by_class() {
    let (world, hawser, _) = plain_site(&["--ingress-nginx-metrics"]).await;
    answer_with(&hawser, "http://a.test/", 500..700).await;
    until_counted(&hawser, &world, 200).await;
    for name in COUNTERS {
        let all = series(&hawser, name, &world).await;
        assert_eq!(all.len(), 42, "{all:#?}");
        assert!(all.iter().any(|line| line.contains("status=\"5xx\"") && line.ends_with(" 60")));
    }
}

#[tokio::test]
async fn a_namespace_that_has_used_its_share_of_series_takes_none_from_another() {
    let (world, hawser, _) =
        plain_site(&["--ingress-nginx-metrics", "--max-series-per-namespace=200"]).await;
    let noisy = world.neighbour().await;
    noisy.app("web").await;
    let hosts = Vec::from_iter((0..10).map(|n| format!("n{n}.test/")));
    let ingress = hosts.iter().fold(world.ingress("noisy"), |it, host| it.prefix(host, "web"));
    noisy.apply(ingress).await;
    hawser.get("http://n9.test/").until("web").await;
    noisy.apply(world.ingress("kept").prefix("kept.test/", "web")).await;
    hawser.get("http://kept.test/").until("web").await;
    let count = async |name| series(&hawser, name, &noisy).await.len();
    until_equal("the first series", 2, async || count(COUNTERS[1]).await).await;
    for host in &hosts {
        answer_with(&hawser, &format!("http://{host}"), 510..540).await;
    }
    until_counted(&hawser, &noisy, 302).await;
    hawser.logs(&["WARN", &noisy.name, "--max-series-per-namespace"]).await;
    // Beyond the share there is one class for each of four routes, or one for the namespace.
    assert_eq!((count(COUNTERS[0]).await, count(COUNTERS[1]).await), (204, 3));

    let has = async |name, world, status: u16| {
        let label = format!("status=\"{status}\"");
        series(&hawser, name, world).await.iter().any(|line| line.contains(&label))
    };
    answer_with(&hawser, "http://a.test/", 418..419).await;
    noisy.delete(world.ingress("noisy")).await;
    hawser.get("http://n9.test/").until("404").await;
    answer_with(&hawser, "http://kept.test/", 418..419).await;
    for (name, world) in COUNTERS.iter().flat_map(|name| [(*name, &world), (*name, &noisy)]) {
        until_equal(name, true, async || has(name, world, 418).await).await;
    }
}
