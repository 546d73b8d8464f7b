use hawser_model::{Listeners, TcpService};

use super::*;

#[test]
fn each_listener_of_the_model_is_bound() {
    let mut model = Model { listeners: Listeners::for_ingress(8080, 8443), ..Model::default() };
    model
        .listeners
        .tcp
        .insert(5432, TcpService { backend: backend("db"), expect_proxy_header: true });
    let files = render(&model);
    let binds =
        files["haproxy.cfg"].lines().filter(|line| line.trim_start().starts_with("bind 0."));
    let binds = binds.map(|line| Vec::from_iter(line.split_whitespace().skip(1).take(2)).join(" "));
    let (of_gateways, others): (Vec<_>, Vec<_>) = binds.partition(|bind| bind.ends_with(" name"));
    assert_eq!(others, ["0.0.0.0:8080", "0.0.0.0:8443 ssl", "0.0.0.0:5432 accept-proxy"]);
    // Of the five pools of two, Hawser itself binds the one for UDP.
    assert_eq!(of_gateways.len(), 8);
    assert_eq!(files["maps/tcp.map"], "5432 shop_db_80\n");
}

#[test]
fn a_tenant_adds_only_its_backend_to_the_configuration() {
    let policy = Policy { body_limit: Some(1), redirect_with_port: true, ..Policy::default() };
    let (empty, with_route) = (render(&Model::default()), render(&model_with(policy)));
    let added = with_route["haproxy.cfg"].strip_prefix(empty["haproxy.cfg"].trim_end()).unwrap();
    assert_eq!(
        added.trim(),
        "backend shop_web_80 from http\n    server 10.0.0.1:8080 10.0.0.1:8080"
    );
}

#[test]
fn an_operators_template_sees_the_variables_and_a_broken_one_names_its_fault() {
    let render = |text| {
        let files = Template::new(Some(text))?.render(
            &options(),
            LoadContext::default(),
            &Model::default(),
        )?;
        Ok::<_, crate::render::TemplateError>(files[0].content.clone())
    };
    assert_eq!(render("maxconn {{ max_connections }}").unwrap(), "maxconn 1000\n");
    assert!(render("{{ no_such_variable }}").unwrap_err().to_string().contains("no_such_variable"));
}
