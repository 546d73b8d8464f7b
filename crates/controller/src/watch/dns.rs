//! Resolves ExternalName Services here, since HAProxy does not resolve a server added at run time,
//! and since each answer must be checked before it is used.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::{Stream, stream};
use hawser_translate::Resolution;
use hickory_resolver::TokioResolver;
use hickory_resolver::lookup_ip::LookupIp;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::system_conf::read_system_conf;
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
    resolver: OnceLock<Result<SystemResolver, String>>,
    queries: Semaphore,
}

/// Walks the search list itself. hickory reports only the last name's error, so a failure for the
/// right name would pass for the NXDOMAIN of another.
struct SystemResolver {
    resolver: TokioResolver,
    search: Vec<Name>,
    ndots: usize,
}

/// A full name and a type of address.
type Question = (Name, RecordType);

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
        let start = (None::<Resolution>, None, Duration::ZERO);
        stream::unfold(start, move |(last, mut source, mut pause)| {
            let (resolver, name) = (resolver.clone(), name.clone());
            async move {
                loop {
                    sleep(pause).await;
                    let answer = Box::pin(resolver.resolve(&name, &mut source)).await;
                    let (resolution, valid_for) = match answer {
                        Answer::Found(resolution, ttl) => (resolution, ttl),
                        Answer::Unknown(cause) => (last.clone().unwrap_or(Err(cause)), RETRY),
                    };
                    pause = valid_for;
                    if last.as_ref() != Some(&resolution) {
                        return Some((resolution.clone(), (Some(resolution), source, pause)));
                    }
                }
            }
        })
    }

    /// `source` is the question that gave the addresses in use.
    async fn resolve(&self, name: &str, source: &mut Option<Question>) -> Answer {
        if let Ok(address) = name.parse::<IpAddr>() {
            return Answer::Found(Ok(vec![address]), MAX_TTL);
        }
        let resolver = match self.0.resolver.get_or_init(SystemResolver::new) {
            Ok(resolver) => resolver,
            Err(cause) => return Answer::Unknown(cause.clone()),
        };
        let _permit = self.0.queries.acquire().await;
        let answer = timeout(DEADLINE, resolver.search(name, source)).await;
        answer.unwrap_or_else(|_| Answer::Unknown("the DNS server did not answer".to_owned()))
    }
}

impl SystemResolver {
    fn new() -> Result<Self, String> {
        // The two errors have the same type only on Linux.
        fn unusable(error: impl std::fmt::Display) -> String {
            format!("cannot use /etc/resolv.conf: {error}")
        }
        let (config, mut options) = read_system_conf().map_err(unusable)?;
        let search = config.domain().into_iter().chain(config.search()).cloned().collect();
        let ndots = options.ndots;
        // Three tries fit within the deadline.
        options.timeout = DEADLINE / 3;
        options.positive_max_ttl = Some(MAX_TTL);
        options.negative_max_ttl = Some(MAX_NEGATIVE_TTL);
        let builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
        Ok(Self {
            resolver: builder.with_options(options).build().map_err(unusable)?,
            search,
            ndots,
        })
    }

    async fn search(&self, name: &str, source: &mut Option<Question>) -> Answer {
        let mut cause = "no such name".to_owned();
        for question in self.questions(name) {
            match self.resolver.lookup(question.0.clone(), question.1).await.map(LookupIp::from) {
                Ok(found) if found.iter().next().is_some() => {
                    *source = Some(question);
                    let mut addresses: Vec<_> = found.iter().collect();
                    addresses.sort_unstable();
                    let ttl = found.valid_until().saturating_duration_since(Instant::now());
                    return Answer::Found(Ok(addresses), ttl.clamp(MIN_TTL, MAX_TTL));
                }
                Ok(_) => {}
                Err(error) if error.is_no_records_found() => {}
                // Going on could find another host's addresses, under a later search domain.
                Err(error) if source.as_ref() == Some(&question) => {
                    return Answer::Unknown(error.to_string());
                }
                // One broken search domain must not hide every name.
                Err(error) => cause = error.to_string(),
            }
        }
        *source = None;
        Answer::Found(Err(cause), RETRY)
    }

    /// In the order of resolv.conf(5), and for each name IPv4 before IPv6.
    fn questions(&self, name: &str) -> Vec<Question> {
        let Ok(mut name) = Name::from_str_relaxed(name) else { return Vec::new() };
        let domains = self.search.iter().filter(|_| !name.is_fqdn());
        let mut names =
            Vec::from_iter(domains.filter_map(|domain| name.clone().append_domain(domain).ok()));
        names.dedup();
        let comes_first = usize::from(name.num_labels()) > self.ndots || name.is_localhost();
        name.set_fqdn(true);
        names.insert(if comes_first { 0 } else { names.len() }, name);
        let both = |name: Name| [(name.clone(), RecordType::A), (name, RecordType::AAAA)];
        names.into_iter().flat_map(both).collect()
    }
}
