//! The demo's application: says which of its addresses was asked.

use std::convert::Infallible;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    futures::future::join_all(std::env::args().skip(1).map(serve)).await;
}

async fn serve(address: String) {
    let listener = TcpListener::bind(&address).await.expect("usage: sample-app IP:PORT...");
    while let Ok((stream, _)) = listener.accept().await {
        let greeting = format!("hello from pod {}\n", stream.local_addr().unwrap().ip());
        let service = service_fn(move |_| {
            std::future::ready(Ok::<_, Infallible>(http::Response::new(greeting.clone())))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
