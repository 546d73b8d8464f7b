//! Says what happens to one request, from manifests, a cluster, or a running replica.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use hawser_controller::explanation::{Explanation, QUESTION_HEADER, Question, explain};
use hawser_translate::Ownership;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use super::output::{Outcome, Output};
use crate::flags::InputFlags;
use crate::flags::values::port;
use crate::input;

pub const EXAMPLES: &str = "\
Examples:
  hawser explain https://shop.example.com/cart -f manifests/
  hawser explain http://shop.example.com/ -H 'X-Canary: always' --client 10.1.2.3 -o json
  hawser explain http://shop.example.com:8080/ --gateway edge/front
  kubectl exec deploy/hawser -- hawser explain --live https://shop.example.com/";
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, Args)]
#[group(id = "explain")]
pub struct Flags {
    /// Such as https://shop.example.com/cart
    url: String,
    /// A header of the request, as 'Name: value'
    #[arg(short = 'H', long = "header", value_name = "HEADER")]
    headers: Vec<String>,
    /// Its method
    #[arg(short = 'X', long, default_value = "GET")]
    method: String,
    /// The client's address [default: none, so only ranges that hold for everyone apply]
    #[arg(long, value_name = "ADDRESS", alias = "client-ip")]
    client: Option<IpAddr>,
    /// The Gateway that it is sent to [default: whoever has the URL's host and port]
    #[arg(long, value_name = "NAMESPACE/NAME[:PORT]")]
    gateway: Option<String>,
    /// Ask the Hawser on this machine what it has applied
    #[arg(long, conflicts_with = "files")]
    live: bool,
    /// Where that one serves its probes
    #[arg(long, value_name = "PORT", default_value_t = 10254, value_parser = port)]
    healthz_port: u16,
    /// How to print it
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    pub input: InputFlags,
}

pub async fn run(flags: Flags) -> Result<Outcome> {
    let question = Question {
        url: flags.url,
        method: flags.method.to_uppercase(),
        headers: flags.headers,
        client: flags.client,
        gateway: flags.gateway,
    };
    let request = question.request()?;
    let explanation = if flags.live {
        let asked = tokio::time::timeout(DEADLINE, ask(&question, flags.healthz_port)).await;
        let answer = asked.map_err(Into::into).flatten().with_context(|| {
            format!(
                "cannot ask the Hawser at port {}; run this in its pod, with its --healthz-port",
                flags.healthz_port
            )
        })?;
        answer.map_err(anyhow::Error::msg)?
    } else {
        let mut snapshot = input::read(&flags.input).await?;
        let translator =
            snapshot.translate_as_one(&flags.input, snapshot.options(&flags.input)?).await;
        let knows_endpoints =
            |service: &_| snapshot.client.is_some() || snapshot.with_slices.contains(service);
        let mut explanation = explain(
            translator.model(),
            &translator,
            &question,
            request,
            &knows_endpoints,
            &|_| Vec::new(),
        )?;
        let is_other_class = |(_, why)| matches!(why, Ownership::Theirs | Ownership::Unclaimed);
        if translator.ingresses().next().is_none()
            && explanation.route.is_none()
            && translator.other_ingresses().any(is_other_class)
        {
            explanation.why += "; no Ingress is of this class, so name theirs with --ingress-class";
        }
        explanation
    };
    flags.output.render(&explanation, true)
}

/// The inner `Err` says what is wrong with the question.
async fn ask(question: &Question, port: u16) -> Result<Result<Explanation, String>> {
    let stream = TokioIo::new(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let request = http::Request::get("/explain")
        .header("host", "localhost")
        .header(QUESTION_HEADER, serde_json::to_vec(question)?);
    let (head, body) = sender.send_request(request.body(String::new())?).await?.into_parts();
    let body = body.collect().await?.to_bytes();
    if head.status == http::StatusCode::BAD_REQUEST {
        return Ok(Err(String::from_utf8_lossy(&body).trim().to_owned()));
    } else if !head.status.is_success() {
        bail!("{}", String::from_utf8_lossy(&body).trim());
    }
    Ok(Ok(serde_json::from_slice(&body)?))
}
