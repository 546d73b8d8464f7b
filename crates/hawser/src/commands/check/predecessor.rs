//! A running ingress-nginx, as its arguments describe it.

use std::str::FromStr;

use hawser_translate::{AnnotationPrefix, ClassRules, Options};

use crate::flags::inherited::{self, Treatment, treatment};

pub const CONTROLLER: &str = "k8s.io/ingress-nginx";

pub struct Predecessor(Vec<String>);

impl Predecessor {
    pub fn new(arguments: &[String], namespace: &str) -> Self {
        Self(arguments.iter().map(|word| word.replace("$(POD_NAMESPACE)", namespace)).collect())
    }

    /// The last value of a flag, written as `--name=value` or `--name value`. A switch alone is
    /// `true`.
    fn flag(&self, name: &str) -> Option<&str> {
        self.0.iter().enumerate().rev().find_map(|(at, word)| {
            match word.strip_prefix("--")?.strip_prefix(name)? {
                "" => {
                    let value = self.0.get(at + 1).filter(|next| !next.starts_with('-'));
                    Some(value.map_or("true", String::as_str))
                }
                rest => rest.strip_prefix('='),
            }
        })
    }

    fn parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.flag(name)?.parse().ok()
    }

    pub fn clears_status(&self) -> bool {
        ["update-status", "update-status-on-shutdown"]
            .iter()
            .all(|name| self.flag(name) != Some("false"))
    }

    /// A message for each flag that Hawser lacks, and without which it would serve something else.
    pub fn objections(&self) -> impl Iterator<Item = String> {
        inherited::names().filter_map(|name| match treatment(name, self.flag(name)?)? {
            Treatment::Refused(message) => Some(message),
            Treatment::Ignored(_) => None,
        })
    }

    pub fn classes(&self) -> ClassRules {
        ClassRules {
            names: vec![self.flag("ingress-class").unwrap_or("nginx").to_owned()],
            controller: self.flag("controller-class").unwrap_or(CONTROLLER).to_owned(),
            take_classless: self.flag("watch-ingress-without-class") == Some("true"),
        }
    }

    /// Adds this ingress-nginx's settings to `options`, except where Hawser's own flags name
    /// others.
    pub fn inherit_flags(&self, mut options: Options) -> Options {
        options.config_map = options.config_map.or_else(|| self.parsed("configmap"));
        options.tcp_config_map =
            options.tcp_config_map.or_else(|| self.parsed("tcp-services-configmap"));
        options.udp_config_map =
            options.udp_config_map.or_else(|| self.parsed("udp-services-configmap"));
        options.passthrough |= self.flag("enable-ssl-passthrough") == Some("true");
        options.classes.take_classless |= self.classes().take_classless;
        options.disable_catch_all |= self.flag("disable-catch-all") == Some("true");
        if options.annotation_prefix == AnnotationPrefix::default() {
            options.annotation_prefix = self.parsed("annotations-prefix").unwrap_or_default();
        }
        if options.namespace_selector.is_empty() {
            options.namespace_selector =
                self.parsed("watch-namespace-selector").unwrap_or_default();
        }
        options
    }
}
