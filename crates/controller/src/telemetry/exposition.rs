//! Prometheus's text format, for the series that come and go with routes. The `prometheus` crate
//! would hash every label for every request, and copy every series at each scrape.

use std::fmt::{Display, Write};

/// The number of bounded buckets, as in Prometheus's default histogram.
const BOUNDS: usize = 11;

pub struct Exposition(pub String);

/// Each value is counted in the first bucket whose bound holds it. The last bucket has no bound.
#[derive(Clone, Default)]
pub struct Histogram {
    buckets: [u64; BOUNDS + 1],
    sum: u64,
}

pub struct Scale {
    bounds: [u64; BOUNDS],
    /// What a value is divided by to give the metric's unit, such as 1000 for seconds.
    per_unit: f64,
}

pub const MILLISECONDS: Scale =
    Scale { bounds: [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000], per_unit: 1000.0 };
pub const BYTES: Scale = Scale {
    bounds: [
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
    per_unit: 1.0,
};

impl Histogram {
    pub fn observe(&mut self, scale: &Scale, value: u64) {
        self.sum = self.sum.saturating_add(value);
        if let Some(bucket) =
            self.buckets.get_mut(scale.bounds.partition_point(|bound| *bound < value))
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

/// Formats labels as `name="value",name="value"`.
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
        let _ = writeln!(self.0, "{name}{{{labels}}} {value}");
    }

    pub fn histogram(&mut self, name: &str, labels: &str, scale: &Scale, histogram: &Histogram) {
        let (mut cumulative, count) = (0, histogram.count());
        for (bound, bucket) in scale.bounds.iter().zip(histogram.buckets) {
            cumulative += bucket;
            let _ = writeln!(
                self.0,
                "{name}_bucket{{{labels},le=\"{}\"}} {cumulative}",
                *bound as f64 / scale.per_unit
            );
        }
        let _ = writeln!(self.0, "{name}_bucket{{{labels},le=\"+Inf\"}} {count}");
        let _ = writeln!(
            self.0,
            "{name}_sum{{{labels}}} {}\n{name}_count{{{labels}}} {count}",
            histogram.sum as f64 / scale.per_unit
        );
    }
}
