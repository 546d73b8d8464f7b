//! A gRPC echo service and its client, both tonic's, with bytes for messages.

use bytes::{Buf, BufMut, Bytes};
use futures::{Stream, StreamExt, stream};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::{Status, Streaming};
use tower::service_fn;

use crate::client::Request;

struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}

/// Echoes each message, and ends with a status that only trailers can carry.
pub async fn serve(request: http::Request<Incoming>) -> http::Response<Body> {
    let echo = service_fn(async |request: tonic::Request<Streaming<Bytes>>| {
        Ok(tonic::Response::new(
            request.into_inner().chain(stream::iter([Err(Status::out_of_range("the end"))])),
        ))
    });
    tonic::server::Grpc::new(Raw).streaming(echo, request).await
}

/// Opens a stream in both directions, through the proxy that `request` is for.
pub async fn call(
    request: Request,
    host: &str,
    messages: impl Stream<Item = Bytes> + Send + 'static,
) -> Result<Streaming<Bytes>, Status> {
    let (stream, _) = request.http2().open().await.unwrap();
    let (mut sender, driver) =
        hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(stream))
            .await
            .unwrap();
    tokio::spawn(driver);
    let transport = service_fn(move |request: http::Request<Body>| sender.send_request(request));
    let mut client =
        tonic::client::Grpc::with_origin(transport, format!("https://{host}").parse().unwrap());
    let answer = client
        .streaming(tonic::Request::new(messages), "/demo.Feed/Watch".parse().unwrap(), Raw)
        .await;
    answer.map(tonic::Response::into_inner)
}

/// Each message must come back before the next is sent, and then the status.
pub async fn converse(request: Request, host: &str, messages: usize) -> Result<(), String> {
    let (sender, outgoing) = futures::channel::mpsc::unbounded();
    let mut incoming = call(request, host, outgoing).await.map_err(|status| status.to_string())?;
    for _ in 0..messages {
        let message = Bytes::from(vec![7; 100_000]);
        sender.unbounded_send(message.clone()).unwrap();
        if incoming.message().await.map_err(|status| status.to_string())? != Some(message) {
            return Err("the message did not come back".to_owned());
        }
    }
    drop(sender);
    match incoming.message().await {
        Err(status) if status.message() == "the end" => Ok(()),
        other => Err(format!("the trailers were lost: {other:?}")),
    }
}
