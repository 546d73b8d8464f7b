//! The flags that choose which Ingresses and annotations are read, on files.

use hawser_e2e::command::hawser;
use hawser_e2e::objects::Ingress;
use serde_json::json;

#[tokio::test]
async fn findings_name_an_annotation_with_the_prefix_that_was_chosen() {
    let mut site = Ingress::new("site", "nginx").prefix("a.test/", "web").0;
    site["metadata"]["annotations"] = json!({"old.test/whitelist-source-range": "office"});
    let (site, flag) = (site.to_string(), "--annotations-prefix=old.test");
    hawser(&["check", "-f", "-"], &site).await.says(0, &["1 work"]);
    let field = "old.test/whitelist-source-range";
    hawser(&["check", "-f", "-", flag], &site).await.says(1, &[field]);
    hawser(&["explain", "a.test", "-f", "-", flag], &site).await.says(0, &["503", field]);
    hawser(&["render", "-f", "-", flag], &site).await.says(0, &[field]);
}

#[tokio::test]
async fn a_default_backend_is_refused_when_the_catch_all_is_disabled() {
    let site = Ingress::new("site", "nginx").prefix("a.test/", "web").default_backend("web").0;
    let (site, flag) = (site.to_string(), "--disable-catch-all");
    hawser(&["check", "-f", "-", flag], &site).await.says(1, &["spec.defaultBackend", flag]);
    hawser(&["explain", "a.test", "-f", "-", flag], &site).await.says(0, &["404", flag]);
    assert!(!hawser(&["render", "-f", "-", flag], &site).await.out.contains("a.test"));
}

#[tokio::test]
async fn namespaces_among_the_files_are_matched_and_others_are_taken_to_match() {
    let mut input = String::new();
    for (name, team) in [("shop", Some("a")), ("blog", Some("b")), ("wiki", None)] {
        let mut site = Ingress::new("site", "nginx").prefix(&format!("{name}.test/"), "web").0;
        site["metadata"]["namespace"] = json!(name);
        input += &format!("{site}\n");
        if team.is_some() {
            let metadata = json!({"name": name, "labels": {"team": team}});
            input += &format!(
                "{}\n",
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
            );
        }
    }
    let flag = "--watch-namespace-selector=team=a";
    let words =
        ["2 work", "leaves them out: blog", "taken to match --watch-namespace-selector: wiki"];
    hawser(&["check", "-f", "-", flag], &input).await.says(0, &words);
    let words = ["404", "blog/site names this host, but its namespace does not match"];
    hawser(&["explain", "blog.test", "-f", "-", flag], &input).await.says(0, &words);
    let rendered = hawser(&["render", "-f", "-", flag], &input).await.out;
    assert!(rendered.contains("shop.test") && !rendered.contains("blog.test"));
    let bad = "--watch-namespace-selector=team: a";
    hawser(&["check", "-f", "-", bad], &input).await.says(2, &["KEY=VALUE"]);
}
