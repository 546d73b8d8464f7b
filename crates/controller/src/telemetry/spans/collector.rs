//! Calls the collector's trace service: OTLP over gRPC, without TLS.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hawser_nginx::quoted;
use http::uri::PathAndQuery;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use tokio::time::timeout;
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

const METHOD: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
/// OTLP's default. It covers resolving the name, connecting, and the call.
const DEADLINE: Duration = Duration::from_secs(10);
/// Short enough to leave time for the call when one of the name's addresses is silent.
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);

/// Connects at the first call, and anew after a failure, which also resolves the name again.
#[derive(Default)]
pub struct Collector(Option<Client<HttpConnector, Body>>);

impl Collector {
    /// Returns how many of the spans the collector rejected.
    pub async fn export(&mut self, address: &str, spans: ExportTraceServiceRequest) -> Result<u64> {
        let client = self.0.take().unwrap_or_else(new_client);
        let mut grpc = Grpc::with_origin(client.clone(), format!("http://{address}").parse()?);
        let call = async {
            grpc.ready().await?;
            let (method, codec) = (PathAndQuery::from_static(METHOD), ProstCodec::default());
            grpc.unary(Request::new(spans), method, codec).await.map_err(cause)
        };
        let answer = timeout(DEADLINE, call).await;
        let answer: ExportTraceServiceResponse =
            answer.ok().with_context(|| format!("no answer within {DEADLINE:?}"))??.into_inner();
        self.0 = Some(client);
        let rejected = answer.partial_success.map_or(0, |part| part.rejected_spans);
        Ok(u64::try_from(rejected).unwrap_or_default())
    }
}

fn new_client() -> Client<HttpConnector, Body> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(CONNECT_DEADLINE));
    Client::builder(TokioExecutor::new()).http2_only(true).build(connector)
}

/// The innermost error of a failed connection, or else the collector's own words.
fn cause(status: Status) -> anyhow::Error {
    match anyhow::Chain::new(&status).skip(1).last() {
        Some(error) => anyhow!("{error}"),
        None => anyhow!("it answered {:?}, {}", status.code(), quoted(status.message())),
    }
}
