/// Quotes a tenant's text for a message, cut short and escaped so that it stays on one line.
pub fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    let start: String = text.chars().take(SHOWN_CHARS).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("{start:?}{more}")
}
