use std::time::Duration;

/// One bar for each, on a linear scale.
pub fn svg(routes: usize, bars: &[(&str, Duration)]) -> String {
    let longest = bars.iter().map(|(_, time)| *time).max().unwrap_or_default();
    let bar = |(at, (name, time)): (usize, &(&str, Duration))| {
        let (top, width) = (45 + 30 * at, (400.0 * time.div_duration_f64(longest)).max(1.0));
        let (baseline, label) = (top + 15, 180.0 + width + 6.0);
        format!(
            "<text x=\"170\" y=\"{baseline}\" text-anchor=\"end\">{name}</text>\n\
             <rect x=\"180\" y=\"{top}\" width=\"{width:.1}\" height=\"20\" fill=\"#2a6fb0\"/>\n\
             <text x=\"{label:.1}\" y=\"{baseline}\">{time:.1?}</text>\n"
        )
    };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"670\" height=\"{}\" font-family=\"sans-serif\" font-size=\"14\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"10\" y=\"24\" font-weight=\"bold\">From writing a new Ingress to serving it: median at {routes} routes</text>\n{}</svg>\n",
        50 + 30 * bars.len(),
        String::from_iter(bars.iter().enumerate().map(bar))
    )
}
