//! Which log lines are written: Hawser's own at one level, and a library's only when it is named.

use std::str::FromStr;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;

/// Each crate's name starts with `hawser`. HAProxy's messages are logged under `haproxy`.
const OWN_TARGETS: [&str; 2] = ["hawser", "haproxy"];
/// The modules of libraries that never log a body or a header. All others stay silent whatever is
/// asked for. For example, `kube_client::client` logs a whole response that it cannot decode, and
/// that may be a Secret.
const LIBRARY_TARGETS: [&str; 6] = [
    "kube_client::client::builder",
    "kube_client::client::tls",
    "kube_runtime",
    "hickory",
    "hyper_util",
    "tower::",
];

/// A level for Hawser, and levels for targets by prefix, such as `info,kube=debug`.
#[derive(Clone, Debug)]
pub struct LogFilter {
    own: LevelFilter,
    targets: Vec<(String, LevelFilter)>,
}

impl FromStr for LogFilter {
    type Err = String;

    fn from_str(raw: &str) -> Result<Self, String> {
        let level = |text: &str| text.parse::<LevelFilter>().map_err(|error| error.to_string());
        let mut filter = Self { own: LevelFilter::INFO, targets: Vec::new() };
        // An empty value is a level, `error`, but an empty item of a list is only a stray comma.
        for item in raw.split(',').map(str::trim).filter(|item| !item.is_empty() || raw.is_empty())
        {
            match item.split_once('=') {
                None => filter.own = level(item)?,
                Some((target, text)) if can_be_named(target) => {
                    filter.targets.push((target.to_owned(), level(text)?))
                }
                Some((target, _)) => {
                    return Err(format!(
                        "{target:?} has no log that can be shown; name hawser, haproxy, kube, hickory, hyper or tower"
                    ));
                }
            }
        }
        Ok(filter)
    }
}

impl LogFilter {
    pub(super) fn names_targets(&self) -> bool {
        !self.targets.is_empty()
    }

    /// The levels that were asked for. A line must pass [`is_safe`] as well.
    pub(super) fn levels(&self) -> Targets {
        Targets::new()
            .with_targets(OWN_TARGETS.map(|target| (target, self.own)))
            .with_targets(self.targets.clone())
    }
}

/// Whether lines of this target are known to hold no Secret.
pub(super) fn is_safe(target: &str) -> bool {
    OWN_TARGETS.iter().chain(&LIBRARY_TARGETS).any(|safe| target.starts_with(safe))
}

fn can_be_named(prefix: &str) -> bool {
    let covers_library = LIBRARY_TARGETS.iter().any(|safe| safe.starts_with(prefix));
    !prefix.is_empty() && (covers_library || is_safe(prefix))
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    fn is_logged(flag: &str, target: &str, level: Level) -> bool {
        flag.parse::<LogFilter>().unwrap().levels().would_enable(target, &level) && is_safe(target)
    }

    #[test]
    fn a_level_alone_holds_for_hawser_and_haproxy_and_for_no_library() {
        for flag in ["debug", "DEBUG", "4"] {
            assert!(is_logged(flag, "hawser_k8s::watcher", Level::DEBUG));
            assert!(is_logged(flag, "haproxy", Level::DEBUG));
            assert!(!is_logged(flag, "hawser", Level::TRACE));
            assert!(!is_logged(flag, "kube_runtime::watcher", Level::ERROR));
        }
        assert!(!is_logged("off", "hawser", Level::ERROR));
        assert!(is_logged("", "hawser", Level::ERROR) && !is_logged("", "hawser", Level::WARN));
    }

    #[test]
    fn a_library_that_is_named_logs_at_its_own_level() {
        for flag in ["info,kube=debug", "kube=debug", "kube=debug, info,"] {
            assert!(is_logged(flag, "kube_runtime::watcher", Level::DEBUG));
            assert!(is_logged(flag, "kube_client::client::builder", Level::DEBUG));
            assert!(is_logged(flag, "hawser", Level::INFO));
            assert!(!is_logged(flag, "hawser", Level::DEBUG));
            assert!(!is_logged(flag, "hyper_util::client", Level::ERROR));
        }
    }

    #[test]
    fn a_module_that_may_quote_a_secret_never_logs() {
        for target in ["kube_client::client", "kube_client::client::auth", "kube_client::config"] {
            assert!(!is_logged("trace,kube=trace", target, Level::ERROR), "{target}");
            assert!(!is_logged("kube_client::client=trace", target, Level::ERROR), "{target}");
        }
    }

    #[test]
    fn an_unknown_level_or_library_is_refused() {
        for flag in ["loud", "kube", "kube=loud", "h2=trace", "=trace"] {
            assert!(flag.parse::<LogFilter>().is_err(), "{flag}");
        }
    }
}
