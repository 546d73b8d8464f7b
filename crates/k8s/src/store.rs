//! Follows a few objects with kube-runtime's reflector and store.

use std::future::ready;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::Client;
use kube_runtime::reflector::{self, reflector};
use kube_runtime::watcher::Event;

use crate::decode::Decoded;
use crate::scope::Scope;
use crate::watch_age::WatchAges;
use crate::watcher::{self, Watchable};

/// Yields all objects in scope after each complete list, and again after each change. So an empty
/// snapshot means that there are none, and never that they could not be read.
///
/// `trim` removes from each object what need not be stored. It must keep the name and namespace.
pub fn snapshots<K: Watchable>(
    client: &Client,
    scope: Scope,
    ages: &WatchAges,
    trim: fn(&mut K),
) -> BoxStream<'static, Vec<Arc<Decoded<K>>>> {
    let events = watcher::events::<K>(client, scope, ages)
        .filter_map(|event| ready(event.ok()))
        .map(move |event| Ok(event.modify(|object| trim(&mut object.0))));
    let (store, writer) = reflector::store();
    reflector(writer, events)
        .filter(|event| {
            ready(matches!(event, Ok(Event::InitDone | Event::Apply(_) | Event::Delete(_))))
        })
        .map(move |_| store.state())
        .boxed()
}
