//! `check --values`: whether our chart renders values of ingress-nginx's chart, and what they lose.

mod carry_over;
mod chart;
mod combinations;
mod schema;

pub use carry_over::check;
