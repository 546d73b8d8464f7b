//! A request's body, counted against its limit.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use http_body_util::channel::Sender;
use hyper::body::{Body, Frame, Incoming};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::body_copy::BodyCopy;
use crate::exit::BodyError;

/// Closing on a body that is still arriving could reset the connection before HAProxy reads our answer.
const LINGER: Duration = Duration::from_secs(5);

pub struct CountedBody {
    body: Incoming,
    bytes_left: u64,
    pub copy: Option<BodyCopy>,
}

impl CountedBody {
    pub fn new(body: Incoming, limit: u64) -> Self {
        Self { body, bytes_left: limit, copy: None }
    }

    /// Returns `None` at the end. No byte beyond the limit is ever returned. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Frame<Bytes>>, BodyError> {
        let Some(frame) = self.body.frame().await else {
            self.finish_copy();
            return Ok(None);
        };
        let frame = frame.map_err(|_| BodyError::Broken)?;
        let bytes = frame.data_ref().map_or(0, Bytes::len) as u64;
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(BodyError::TooLarge)?;
        if let Some(data) = frame.data_ref() {
            self.copy = self.copy.take().and_then(|copy| copy.extended(data));
        }
        // Once the pod has a body of known length, nobody may ask for its end.
        if self.body.is_end_stream() {
            self.finish_copy();
        }
        Ok(Some(frame))
    }

    fn finish_copy(&mut self) {
        if let Some(copy) = self.copy.take() {
            copy.finish();
        }
    }

    /// Adds to `held` until the body ends or `held` has more than `most` bytes. Returns whether it ended.
    pub async fn hold(&mut self, held: &mut Vec<u8>, most: usize) -> Result<bool, BodyError> {
        while held.len() <= most {
            let Some(frame) = self.next().await? else { return Ok(true) };
            held.extend(frame.data_ref().into_iter().flatten());
        }
        Ok(false)
    }

    /// Passes on the rest as fast as `out` takes it. After a failure `out` is aborted, so the pod
    /// never sees the body's end.
    pub async fn stream(
        mut self,
        mut out: Sender<Bytes, BodyError>,
        failure: oneshot::Sender<BodyError>,
    ) {
        loop {
            match self.next().await {
                Ok(None) => return,
                Ok(Some(frame)) => {
                    // The pod may have answered without reading all of it.
                    if out.send(frame).await.is_err() {
                        break;
                    }
                }
                Err(error) => {
                    let _ = failure.send(error);
                    out.abort(error);
                    break;
                }
            }
        }
        self.discard().await;
    }

    pub async fn discard(mut self) {
        let _ = timeout(LINGER, async { while let Some(Ok(_)) = self.body.frame().await {} }).await;
    }
}
