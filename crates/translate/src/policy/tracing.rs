//! How a route is traced, where that differs from the ConfigMap.

use hawser_model::tracing::{RouteTracing, TraceMode};
use hawser_nginx::catalogue::annotations::*;

use super::builder::Builder;
use crate::report::Reason;

impl Builder<'_, '_> {
    pub(super) fn tracing(&mut self) -> Option<Box<RouteTracing>> {
        let Some(global) = &self.config.settings.tracing else {
            if self.own().is(ENABLE_OPENTELEMETRY) {
                let message = "no collector is named, so nothing is traced; set otlp-collector-host in the controller's ConfigMap";
                let entry = ENABLE_OPENTELEMETRY.entry;
                self.report(Reason::UnsupportedAnnotation, entry, message.to_owned());
            }
            return None;
        };
        let mode = TraceMode::new(
            self.is(ENABLE_OPENTELEMETRY),
            self.is(OPENTELEMETRY_TRUST_INCOMING_SPAN),
        );
        let span_name =
            self.own().own(OPENTELEMETRY_OPERATION_NAME).filter(|_| mode != TraceMode::Off);
        (mode != global.mode || span_name.is_some())
            .then(|| Box::new(RouteTracing { mode, span_name }))
    }
}
