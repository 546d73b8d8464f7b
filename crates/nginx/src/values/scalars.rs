use std::time::Duration;

use hawser_model::script::Status;
use hawser_model::{HeaderName, HeaderValue, HostName, Name};

use crate::quoted;

/// The most room for headers that even the operator can ask for.
pub const MAX_HEADER_ROOM: u32 = 512 << 10;
/// A hundred years, which keeps every later calculation far from overflowing.
const LONGEST_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

pub fn choice<T: Copy>(raw: &str, all: &[(&str, T)]) -> Result<T, String> {
    let found = all.iter().find(|(name, _)| name.eq_ignore_ascii_case(raw));
    let names = || Vec::from_iter(all.iter().map(|(name, _)| *name)).join(", ");
    found.map(|(_, value)| *value).ok_or_else(|| format!("write one of: {}", names()))
}

/// Accepts only letters, digits and the given punctuation, up to `most` bytes.
pub fn only(raw: &str, punctuation: &str, most: usize) -> Result<HeaderValue, String> {
    let is_plain = raw.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c));
    let value = raw.parse().ok().filter(|_| is_plain && (1..=most).contains(&raw.len()));
    value.ok_or_else(|| {
        format!("write at most {most} letters, digits and characters of {punctuation:?}")
    })
}

pub fn boolean(raw: &str) -> Result<bool, String> {
    match raw.to_ascii_lowercase().as_str() {
        "true" | "t" | "1" | "yes" | "y" | "on" => Ok(true),
        "false" | "f" | "0" | "no" | "n" | "off" => Ok(false),
        _ => Err("write true or false".to_owned()),
    }
}

pub fn threads(raw: &str) -> Result<Option<u8>, String> {
    let count = raw.parse().ok().filter(|count| (1..=64).contains(count));
    if count.is_some() || raw == "auto" {
        Ok(count)
    } else {
        Err("write auto, or a number from 1 to 64".to_owned())
    }
}

/// Splits a leading number from what follows it.
fn number(text: &str) -> Option<(f64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    Some((text.strip_suffix(rest)?.parse().ok()?, rest.trim_start()))
}

pub fn size(raw: &str) -> Result<u64, String> {
    let bytes = number(raw).and_then(|(count, unit)| {
        let unit = unit.to_ascii_lowercase();
        let letter = unit.strip_suffix('b').unwrap_or(&unit);
        let power = ["", "k", "m", "g", "t"]
            .iter()
            .position(|it| *it == letter.strip_suffix('i').unwrap_or(letter))?;
        Some(count * 1024_f64.powi(power as i32))
    });
    // Less than a byte must not turn into 0, which is unlimited.
    bytes
        // HAProxy counts in signed 64 bits.
        .filter(|bytes| *bytes < 1e18)
        .map(|bytes| bytes.ceil() as u64)
        .ok_or("write a size such as 512k or 8m".to_owned())
}

pub fn header_room(bytes: u64) -> u32 {
    bytes.min(MAX_HEADER_ROOM.into()) as u32
}

/// Parses `large_client_header_buffers` into the longest header, and the room for all headers.
pub fn buffers(raw: &str) -> Result<(u32, u32), String> {
    let parsed = raw.split_once(' ').and_then(|(count, each)| {
        let (count, each) = (count.parse::<u64>().ok()?, size(each.trim()).ok()?);
        (count > 0 && each >= 1024)
            .then(|| (header_room(each), header_room(each.saturating_mul(count))))
    });
    parsed.ok_or("write a count and a size, such as \"4 16k\"".to_owned())
}

pub fn duration(raw: &str) -> Result<Duration, String> {
    let units = [
        ("ms", 0.001),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("d", 86_400.0),
        ("w", 604_800.0),
        ("M", 2_592_000.0),
        ("y", 31_536_000.0),
        ("", 1.0),
    ];
    let total = || {
        let (mut rest, mut seconds) = (raw, 0.0);
        loop {
            let (count, tail) = number(rest)?;
            let (tail, unit) =
                units.iter().find_map(|(name, unit)| Some((tail.strip_prefix(name)?, unit)))?;
            (rest, seconds) = (tail.trim_start(), seconds + count * unit);
            if rest.is_empty() {
                return Some(seconds).filter(|seconds| *seconds <= LONGEST_SECONDS);
            }
        }
    };
    total()
        .map(|seconds| Duration::from_millis((seconds * 1000.0).round() as u64))
        .ok_or("write a duration such as 60, 60s or 5m".to_owned())
}

pub fn timeout(raw: &str) -> Result<Duration, String> {
    Some(duration(raw)?)
        .filter(|it| !it.is_zero())
        .ok_or("write a duration above zero, such as 60".to_owned())
}

pub fn status(raw: &str, wanted: &str, fits: impl Fn(Status) -> bool) -> Result<Status, String> {
    raw.parse()
        .ok()
        .and_then(Status::new)
        .filter(|status| fits(*status))
        .ok_or_else(|| format!("write {wanted}"))
}

pub fn error_status(raw: &str) -> Result<Status, String> {
    status(raw, "statuses from 400 to 599", |status| status.code() >= 400)
}

pub fn header_name(raw: &str) -> Result<HeaderName, String> {
    raw.parse().map_err(|error| format!("{error}; correct or remove {}", quoted(raw)))
}

pub fn server_name(raw: &str) -> Result<HostName, String> {
    let name = raw.to_ascii_lowercase().parse().ok().filter(|name: &HostName| !name.is_wildcard());
    name.ok_or("write a DNS name, without variables".to_owned())
}

pub fn reference(raw: &str) -> Result<(Option<Name>, Name), String> {
    let parsed = match raw.split_once('/') {
        Some((namespace, name)) => namespace.parse().ok().map(Some).zip(name.parse().ok()),
        None => name_only(raw),
    };
    parsed.ok_or("write name or namespace/name".to_owned())
}

fn name_only(raw: &str) -> Option<(Option<Name>, Name)> {
    Some((None, raw.parse().ok()?))
}

pub fn from_to(raw: &str) -> Result<Option<(HeaderValue, HeaderValue)>, String> {
    let part = |text: &str| only(text.trim().trim_matches('"'), "-_./~%:@+=; ", 1024);
    match raw.split_once(' ') {
        _ if raw == "off" => Ok(None),
        Some((from, to)) => Ok(Some((only(from, "-_./~%:@+=", 1024)?, part(to)?))),
        None => Err("write the old and the new value, with a space between".to_owned()),
    }
}

/// ModSecurity's rules are accepted only if they are known to block nothing. A file that they include
/// may turn the engine on, unless a later line turns it off again.
pub fn firewall_rules(raw: &str) -> Result<(), String> {
    let lines = raw.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(str::split_whitespace);
    let words =
        Vec::from_iter(words.map(|word| word.trim_matches(['"', '\'']).to_ascii_lowercase()));
    let text = words.join(" ");
    let after = |needle: &str| text.rfind(needle).map(|at| at + 1);
    let last_off = after("secruleengine detectiononly").max(after("secruleengine off"));
    let may_include_engine = after("include ").max(after("secremoterules ")) > last_off;
    if text.contains("secruleengine on") || text.contains("ruleengine=on") || may_include_engine {
        return Err("these rules block requests, or include a file that may, and a firewall (ModSecurity) is not supported; put one in front of Hawser or of the application, and remove this".to_owned());
    }
    Ok(())
}
