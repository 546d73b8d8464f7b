//! Snippets whose effect spans several routes or Ingresses. `annotations/cases` has those of one route.

mod error_pages;
mod http;
mod rerouting;
mod responses;
