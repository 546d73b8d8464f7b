//! Values files of ingress-nginx's chart, given to ours.

mod agreement;
mod helm;
mod rendering;
