//! The ConfigMap's keys for OpenTelemetry.

use std::time::Duration;

use hawser_model::tracing::{Sampler, SpanExport, TraceMode, Tracing};
use hawser_nginx::catalogue::Values;
use hawser_nginx::catalogue::annotations::{
    ENABLE_OPENTELEMETRY, OPENTELEMETRY_OPERATION_NAME, OPENTELEMETRY_TRUST_INCOMING_SPAN,
};
use hawser_nginx::catalogue::settings::*;
use hawser_nginx::catalogue::types::SamplerKind;

use crate::report::{Problem, Reason};
use crate::resources::ConfigMap;

/// Returns `None` without a collector. Every other key that is needed has a default.
pub fn settings(values: &Values) -> Option<Tracing> {
    let (host, port) = (values.get(OTLP_COLLECTOR_HOST)?, values.get(OTLP_COLLECTOR_PORT)?);
    let max_queued = values.get(OTEL_MAX_QUEUESIZE)?;
    Some(Tracing {
        mode: TraceMode::new(
            values.is(ENABLE_OPENTELEMETRY),
            values.is(OPENTELEMETRY_TRUST_INCOMING_SPAN),
        ),
        sampler: match values.get(OTEL_SAMPLER)? {
            SamplerKind::AlwaysOn => Sampler::AlwaysOn,
            SamplerKind::AlwaysOff => Sampler::AlwaysOff,
            SamplerKind::Ratio => Sampler::Ratio { per_billion: values.get(OTEL_SAMPLER_RATIO)? },
        },
        parent_based: values.is(OTEL_SAMPLER_PARENT_BASED),
        export: SpanExport {
            collector: format!("{host}:{port}"),
            service_name: values.get(OTEL_SERVICE_NAME)?.to_string(),
            span_name: values.get(OPENTELEMETRY_OPERATION_NAME),
            max_queued,
            max_batch: values.get(OTEL_MAX_EXPORT_BATCH_SIZE)?.min(max_queued),
            delay: Duration::from_millis(values.get(OTEL_SCHEDULE_DELAY_MILLIS)?.into()),
        },
    })
}

pub fn missing_collector(config_map: &ConfigMap, values: &Values) -> Option<Problem> {
    let message = "no collector is named, so nothing is traced; set otlp-collector-host";
    let name = ENABLE_OPENTELEMETRY.entry.name;
    (values.is(ENABLE_OPENTELEMETRY) && !values.has(OTLP_COLLECTOR_HOST))
        .then(|| config_map.problem(Reason::IgnoredSetting, name, message.to_owned()))
}
