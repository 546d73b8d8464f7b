//! Resolves ExternalName Services here, since HAProxy does not resolve a server added at run time,
//! and since each answer must be checked before it is used.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::{Stream, stream};
use hawser_translate::Resolution;
use hickory_resolver::TokioResolver;
use hickory_resolver::config::LookupIpStrategy;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

const DEADLINE: Duration = Duration::from_secs(5);
/// A record's TTL is kept between these two, so that a name is neither polled in a tight loop nor
/// stale for long.
const MIN_TTL: Duration = Duration::from_secs(1);
const MAX_TTL: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(2);
/// A name that did not exist is found at most this long after it is created.
const MAX_NEGATIVE_TTL: Duration = Duration::from_secs(10);
const MAX_QUERIES_AT_ONCE: usize = 256;

#[derive(Clone)]
pub struct Resolver(Arc<Shared>);

struct Shared {
    resolver: OnceLock<Result<TokioResolver, String>>,
    queries: Semaphore,
}

enum Answer {
    /// The addresses or their absence, and how long that holds.
    Found(Resolution, Duration),
    /// The DNS server failed, which says nothing about the name.
    Unknown(String),
}

impl Default for Resolver {
    fn default() -> Self {
        Self(Arc::new(Shared {
            resolver: OnceLock::new(),
            queries: Semaphore::new(MAX_QUERIES_AT_ONCE),
        }))
    }
}

impl Resolver {
    /// Yields the name's addresses now, and again whenever they change. While the DNS server fails,
    /// the last answer stands.
    pub fn follow(&self, name: &Arc<str>) -> impl Stream<Item = Resolution> + use<> {
        let (resolver, name) = (self.clone(), name.clone());
        stream::unfold((None::<Resolution>, Duration::ZERO), move |(last, mut pause)| {
            let (resolver, name) = (resolver.clone(), name.clone());
            async move {
                loop {
                    sleep(pause).await;
                    let (resolution, valid_for) = match Box::pin(resolver.resolve(&name)).await {
                        Answer::Found(resolution, ttl) => (resolution, ttl),
                        Answer::Unknown(cause) => (last.clone().unwrap_or(Err(cause)), RETRY),
                    };
                    pause = valid_for;
                    if last.as_ref() != Some(&resolution) {
                        return Some((resolution.clone(), (Some(resolution), pause)));
                    }
                }
            }
        })
    }

    async fn resolve(&self, name: &str) -> Answer {
        let resolver = match self.0.resolver.get_or_init(system_resolver) {
            Ok(resolver) => resolver,
            Err(cause) => return Answer::Unknown(cause.clone()),
        };
        let _permit = self.0.queries.acquire().await;
        match timeout(DEADLINE, resolver.lookup_ip(name)).await {
            Ok(Ok(found)) => {
                let mut addresses: Vec<_> = found.iter().collect();
                addresses.sort_unstable();
                let ttl = found.valid_until().saturating_duration_since(Instant::now());
                Answer::Found(Ok(addresses), ttl.clamp(MIN_TTL, MAX_TTL))
            }
            Ok(Err(error)) if error.is_no_records_found() => {
                Answer::Found(Err("no such name".to_owned()), RETRY)
            }
            Ok(Err(error)) => Answer::Unknown(error.to_string()),
            Err(_) => Answer::Unknown("the DNS server did not answer".to_owned()),
        }
    }
}

fn system_resolver() -> Result<TokioResolver, String> {
    let build = || {
        let mut builder = TokioResolver::builder_tokio()?;
        let options = builder.options_mut();
        options.ip_strategy = LookupIpStrategy::Ipv4thenIpv6;
        // Three tries fit within the deadline.
        options.timeout = DEADLINE / 3;
        options.positive_max_ttl = Some(MAX_TTL);
        options.negative_max_ttl = Some(MAX_NEGATIVE_TTL);
        builder.build()
    };
    build().map_err(|error| format!("cannot use /etc/resolv.conf: {error}"))
}
