//! Prometheus's text format, for the series that come and go with routes. The `prometheus` crate
//! would hash every label for every request, and copy every series at each scrape.

use std::fmt::{Display, Write};

pub struct Exposition(pub String);

/// Counts values by the first bound that holds them.
#[derive(Clone, Default)]
pub struct Histogram {
    buckets: [u64; 12],
    sum: u64,
}

/// Bounds, and what a value is divided by to give the metric's unit.
pub struct Scale(pub [u64; 11], pub f64);

pub const MILLISECONDS: Scale =
    Scale([5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000], 1000.0);
pub const BYTES: Scale = Scale(
    [
        10,
        100,
        1000,
        10_000,
        100_000,
        250_000,
        1_000_000,
        2_500_000,
        10_000_000,
        100_000_000,
        1_000_000_000,
    ],
    1.0,
);

impl Histogram {
    pub fn observe(&mut self, scale: &Scale, value: u64) {
        self.sum = self.sum.saturating_add(value);
        if let Some(bucket) = self.buckets.get_mut(scale.0.partition_point(|bound| *bound < value))
        {
            *bucket += 1;
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.sum = self.sum.saturating_add(other.sum);
        self.buckets.iter_mut().zip(other.buckets).for_each(|(bucket, more)| *bucket += more);
    }

    pub fn count(&self) -> u64 {
        self.buckets.iter().sum()
    }
}

/// `name="value",...`
pub fn labels<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let pair = |(name, value): (&str, &str)| {
        format!(
            "{name}=\"{}\"",
            value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
        )
    };
    Vec::from_iter(pairs.into_iter().map(pair)).join(",")
}

impl Exposition {
    pub fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }

    pub fn sample(&mut self, name: &str, labels: &str, value: impl Display) {
        let _ = if labels.is_empty() {
            writeln!(self.0, "{name} {value}")
        } else {
            writeln!(self.0, "{name}{{{labels}}} {value}")
        };
    }

    pub fn histogram(&mut self, name: &str, labels: &str, scale: &Scale, histogram: &Histogram) {
        let (mut so_far, count) = (0, histogram.count());
        for (bound, bucket) in scale.0.iter().zip(histogram.buckets) {
            so_far += bucket;
            let _ = writeln!(
                self.0,
                "{name}_bucket{{{labels},le=\"{}\"}} {so_far}",
                *bound as f64 / scale.1
            );
        }
        let _ = writeln!(self.0, "{name}_bucket{{{labels},le=\"+Inf\"}} {count}");
        let _ = writeln!(
            self.0,
            "{name}_sum{{{labels}}} {}\n{name}_count{{{labels}}} {count}",
            histogram.sum as f64 / scale.1
        );
    }
}
