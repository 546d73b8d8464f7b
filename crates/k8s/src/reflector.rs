//! Follows a kind with many objects, as a stream of changes that never ends and misses no deletion.
//!
//! kube-runtime's store keeps whole objects, twice during a relist, and does not say which of them
//! vanished meanwhile. This keeps only their names, and a trimmed copy until a list is complete.

use std::collections::HashMap;
use std::future::ready;

use futures::StreamExt;
use futures::stream::BoxStream;
use http::StatusCode;
use kube::api::ObjectMeta;
use kube::{Client, Resource};
use kube_runtime::watcher::Event;

use crate::decode::Decoded;
use crate::failure::Failure;
use crate::scope::Scope;
use crate::watch_age::WatchAges;
use crate::watcher::{self, Watchable};

pub enum Reflected<T> {
    /// The watch reported that one object was created, edited or deleted.
    Changed(T),
    /// Every object of a complete list, and every object that has vanished since the one before.
    /// Only all of these together are a state that the cluster had.
    Listed(Vec<T>),
    /// A right is missing. The reflector keeps trying.
    Forbidden,
}

type Trim<K, T> = Box<dyn Fn(&ObjectMeta, Option<&K>) -> Option<T> + Send>;

/// `trim` makes what is kept of an object. Of a deleted one it gets only the name and the namespace.
pub fn reflect<K: Watchable, T: Send + 'static>(
    client: &Client,
    scope: Scope,
    ages: &WatchAges,
    trim: impl Fn(&ObjectMeta, Option<&K>) -> Option<T> + Send + 'static,
) -> BoxStream<'static, Reflected<T>> {
    let mut known = KnownObjects::new(move |meta, object: Option<&Decoded<K>>| {
        trim(meta, object.map(|object| &object.0))
    });
    watcher::events(client, scope, ages).filter_map(move |event| ready(known.note(event))).boxed()
}

/// Gathers the pages of a list, and finds the objects that were deleted while no watch was running.
pub(crate) struct KnownObjects<K, T> {
    /// For each `namespace/name`, the number of the last list at or after which it was seen.
    last_seen: HashMap<Box<str>, u32>,
    current_list: u32,
    /// The objects of the list that is under way.
    listed: Vec<T>,
    trim: Trim<K, T>,
}

impl<K: Resource, T> KnownObjects<K, T> {
    pub fn new(trim: impl Fn(&ObjectMeta, Option<&K>) -> Option<T> + Send + 'static) -> Self {
        Self {
            last_seen: HashMap::new(),
            current_list: 0,
            listed: Vec::new(),
            trim: Box::new(trim),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last_seen.is_empty()
    }

    /// Every known object, as deleted.
    pub fn forget_all(&mut self) -> Vec<T> {
        self.listed.clear();
        self.last_seen.drain().filter_map(|(key, _)| (self.trim)(&identity(&key), None)).collect()
    }

    pub fn note(&mut self, event: Result<Event<K>, Failure>) -> Option<Reflected<T>> {
        match event {
            Ok(Event::Init) => {
                self.current_list = self.current_list.wrapping_add(1);
                self.listed.clear();
                None
            }
            Ok(Event::InitApply(object)) => {
                let trimmed = self.present(&object);
                self.listed.extend(trimmed);
                None
            }
            Ok(Event::InitDone) => {
                let mut all = std::mem::take(&mut self.listed);
                let vanished = self.last_seen.extract_if(|_, list| *list != self.current_list);
                all.extend(vanished.filter_map(|(key, _)| (self.trim)(&identity(&key), None)));
                Some(Reflected::Listed(all))
            }
            Ok(Event::Apply(object)) => self.present(&object).map(Reflected::Changed),
            Ok(Event::Delete(object)) => {
                let key = key(object.meta());
                self.last_seen.remove(&key);
                (self.trim)(&identity(&key), None).map(Reflected::Changed)
            }
            Err(failure) => failure.is(StatusCode::FORBIDDEN).then_some(Reflected::Forbidden),
        }
    }

    fn present(&mut self, object: &K) -> Option<T> {
        self.last_seen.insert(key(object.meta()), self.current_list);
        (self.trim)(object.meta(), Some(object))
    }
}

fn key(meta: &ObjectMeta) -> Box<str> {
    format!(
        "{}/{}",
        meta.namespace.as_deref().unwrap_or_default(),
        meta.name.as_deref().unwrap_or_default()
    )
    .into()
}

fn identity(key: &str) -> ObjectMeta {
    let (namespace, name) = key.split_once('/').unwrap_or_default();
    ObjectMeta {
        namespace: Some(namespace.to_owned()),
        name: Some(name.to_owned()),
        ..ObjectMeta::default()
    }
}
