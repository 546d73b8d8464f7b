//! An OpenTelemetry collector that keeps the spans it gets. tonic and the protocol's own types decode them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value as AnyValue;
use opentelemetry_proto::tonic::trace::v1 as otlp;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;
use tonic_prost::ProstCodec;

use crate::eventually;

const PORT: u16 = 4317;
const METHOD: &str = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

#[derive(Clone, Copy, PartialEq)]
pub enum Behaviour {
    Accept,
    /// Calls stay open until the behaviour changes.
    Hold,
    /// The call succeeds, and says that every span was rejected.
    Reject,
}

/// It stops, and closes its connections, when it is dropped.
pub struct Collector {
    state: Arc<State>,
    _running: DropGuard,
}

struct State {
    spans: Mutex<Vec<Value>>,
    behaviour: watch::Sender<Behaviour>,
}

impl Collector {
    pub async fn at(ip: IpAddr) -> Self {
        let listener = eventually("the collector's port is free", async || {
            TcpListener::bind((ip, PORT)).await.map_err(|error| error.to_string())
        });
        let listener = listener.await;
        let behaviour = watch::Sender::new(Behaviour::Accept);
        let state = Arc::new(State { spans: Mutex::default(), behaviour });
        let stopped = CancellationToken::new();
        let collector = Self { state: state.clone(), _running: stopped.clone().drop_guard() };
        tokio::spawn(async move {
            while let Some(Ok((stream, _))) = stopped.run_until_cancelled(listener.accept()).await {
                let state = state.clone();
                let service = hyper::service::service_fn(move |it| serve(state.clone(), it));
                let connection = http2::Builder::new(TokioExecutor::new())
                    .serve_connection(TokioIo::new(stream), service);
                tokio::spawn(stopped.clone().run_until_cancelled_owned(connection));
            }
        });
        collector
    }

    pub fn behave(&self, behaviour: Behaviour) {
        self.state.behaviour.send_replace(behaviour);
    }

    /// Each span as one object: its own fields, its attributes, and those of its resource.
    pub fn spans(&self) -> Vec<Value> {
        self.state.spans.lock().unwrap().clone()
    }

    pub fn spans_at(&self, path: &str) -> Vec<Value> {
        self.spans().into_iter().filter(|span| span["url.path"] == path).collect()
    }

    /// Waits for the one span of the request for this path.
    pub async fn span_at(&self, path: &str) -> Value {
        eventually(&format!("{path} has one span"), async || match &self.spans_at(path)[..] {
            [span] => Ok(span.clone()),
            others => Err(format!("{others:?}")),
        })
        .await
    }
}

async fn serve(
    state: Arc<State>,
    request: http::Request<Incoming>,
) -> Result<http::Response<tonic::body::Body>, Infallible> {
    if request.uri().path() != METHOD {
        return Ok(Status::unimplemented("no such method").into_http());
    }
    let export = tower::service_fn(move |call| export(state.clone(), call));
    Ok(tonic::server::Grpc::new(ProstCodec::default()).unary(export, request).await)
}

async fn export(
    state: Arc<State>,
    call: tonic::Request<ExportTraceServiceRequest>,
) -> Result<tonic::Response<ExportTraceServiceResponse>, Status> {
    let mut spans = Vec::new();
    for of_resource in call.into_inner().resource_spans {
        let resource = of_resource.resource.unwrap_or_default().attributes;
        let all = of_resource.scope_spans.iter().flat_map(|scope| &scope.spans);
        spans.extend(all.map(|span| flattened(span, &resource)));
    }
    let mut changes = state.behaviour.subscribe();
    let behaviour = *changes.wait_for(|it| *it != Behaviour::Hold).await.unwrap();
    let partial_success = (behaviour == Behaviour::Reject).then(|| ExportTracePartialSuccess {
        rejected_spans: spans.len() as i64,
        error_message: "over the quota".to_owned(),
    });
    if partial_success.is_none() {
        state.spans.lock().unwrap().extend(spans);
    }
    Ok(tonic::Response::new(ExportTraceServiceResponse { partial_success }))
}

fn flattened(span: &otlp::Span, resource: &[KeyValue]) -> Value {
    let hex = |id: &[u8]| String::from_iter(id.iter().map(|byte| format!("{byte:02x}")));
    let mut fields = BTreeMap::from([
        ("trace_id", json!(hex(&span.trace_id))),
        ("span_id", json!(hex(&span.span_id))),
        ("parent_id", json!(hex(&span.parent_span_id))),
        ("trace_state", json!(span.trace_state)),
        ("name", json!(span.name)),
        ("kind", json!(format!("{:?}", span.kind()))),
        ("status", json!(format!("{:?}", span.status.clone().unwrap_or_default().code()))),
        ("start", json!(span.start_time_unix_nano)),
        ("end", json!(span.end_time_unix_nano)),
    ]);
    for KeyValue { key, value, .. } in resource.iter().chain(&span.attributes) {
        let value = match value.as_ref().and_then(|value| value.value.as_ref()) {
            Some(AnyValue::StringValue(text)) => json!(text),
            Some(AnyValue::IntValue(number)) => json!(number),
            other => panic!("{key} is {other:?}"),
        };
        assert!(fields.insert(key, value).is_none(), "{key} is there twice");
    }
    json!(fields)
}
