use std::time::{Duration, Instant};

/// Only a failing test ever waits this long. `HAWSER_TEST_PATIENCE` gives it in seconds.
pub fn patience() -> Duration {
    let seconds = std::env::var("HAWSER_TEST_PATIENCE").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(90))
}

/// Tries until the check succeeds, and otherwise fails with what it last said.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match check().await {
            Ok(value) => return value,
            Err(last) => assert!(
                started.elapsed() < patience(),
                "gave up waiting until {what}; last saw: {last}"
            ),
        }
        tokio::time::sleep(
            (started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)),
        )
        .await;
    }
}

/// Waits until `read` gives `wanted`.
pub async fn until_equal<T: PartialEq<U> + std::fmt::Debug, U: std::fmt::Debug>(
    what: &str,
    wanted: U,
    mut read: impl AsyncFnMut() -> T,
) {
    let what = format!("{what} is {wanted:?}");
    eventually(&what, async || {
        let found = read().await;
        if found == wanted { Ok(()) } else { Err(format!("{found:?}")) }
    })
    .await
}
