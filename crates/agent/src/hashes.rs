//! The password hashes that nginx accepts: those of `crypt`, Apache's `$apr1$`, and those in
//! braces.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crypt3_rs::crypt;
use hawser_model::policy::PasswordHash;

use md5::{Digest, Md5};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use subtle::ConstantTimeEq;

const SHA1_BYTES: usize = 20;

pub fn verify(password: &[u8], hash: &PasswordHash) -> bool {
    let hash = hash.as_str();
    if let Some(plain) = hash.strip_prefix("{PLAIN}") {
        password.ct_eq(plain.as_bytes()).into()
    } else if let Some(encoded) = hash.strip_prefix("{SHA}").or_else(|| hash.strip_prefix("{SSHA}"))
    {
        let decoded = STANDARD.decode(encoded).unwrap_or_default();
        decoded.split_at_checked(SHA1_BYTES).is_some_and(|(sum, salt)| {
            digest(&SHA1_FOR_LEGACY_USE_ONLY, &[password, salt].concat()).as_ref().ct_eq(sum).into()
        })
    } else {
        // To `crypt` a password is a C string, so one with a NUL would match by its first part alone.
        !password.contains(&0) && verify_crypt(password, hash)
    }
}

/// The crate's own dispatch refuses a SHA hash that names no rounds and has a short salt.
fn verify_crypt(password: &[u8], hash: &str) -> bool {
    match hash.split('$').nth(1) {
        Some("apr1") => verify_apr1(password, hash),
        Some("1") => crypt::md5::verify(password, hash),
        Some("2a" | "2b" | "2y") => crypt::bcrypt::verify(password, hash),
        Some("5") => crypt::sha256::verify(password, hash),
        Some("6") => crypt::sha512::verify(password, hash),
        Some(_) => false,
        None => crypt::unix::verify(password, hash),
    }
}

/// Apache's variant of MD5-crypt. The crate refuses salts that nginx takes, such as one with a `+`.
fn verify_apr1(password: &[u8], hash: &str) -> bool {
    const DIGITS: &[u8] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    /// The order in which the format writes the sum's bytes.
    const ORDER: [&[usize]; 6] =
        [&[0, 6, 12], &[1, 7, 13], &[2, 8, 14], &[3, 9, 15], &[4, 10, 5], &[11]];
    let Some((salt, expected)) = hash.trim_start_matches("$apr1$").split_once('$') else {
        return false;
    };
    let salt = salt.as_bytes().get(..8).unwrap_or(salt.as_bytes());
    let mixed = Md5::digest([password, salt, password].concat());
    let mut first = [password, b"$apr1$", salt].concat();
    first.extend(mixed.iter().cycle().take(password.len()));
    let lengths = std::iter::successors(Some(password.len()), |length| Some(length >> 1))
        .take_while(|length| *length > 0);
    first.extend(lengths.map(|length| {
        if length & 1 == 1 { 0 } else { password.first().copied().unwrap_or_default() }
    }));
    let sum = (0..1000).fold(Md5::digest(&first), |sum, round| {
        let (start, end) = if round % 2 == 1 { (password, &*sum) } else { (&*sum, password) };
        let unless_multiple = |of, part| if round % of == 0 { &[][..] } else { part };
        Md5::digest([start, unless_multiple(3, salt), unless_multiple(7, password), end].concat())
    });
    let digits = ORDER.into_iter().flat_map(|group| {
        let bytes = group.iter().filter_map(|at| sum.get(*at));
        let bits = bytes.fold(0, |bits, byte| bits << 8 | usize::from(*byte));
        (0..=group.len()).filter_map(move |digit| DIGITS.get(bits >> (6 * digit) & 63))
    });
    Vec::from_iter(digits.copied()).ct_eq(expected.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_admits_its_password_and_no_other() {
        // Made by openssl passwd, the C library's crypt and sha1sum.
        for hash in [
            "$apr1$testsalt$cZb4SoLZVXLNrgMKOcnQW1",
            "$apr1$ab+c_d-e$8FzBkTwP4jbyCw0LeTFlK0",
            "$2y$04$abcdefghijklmnopqrstuuZKHeKGIn97mgsO8VdzozyHfl2exlHDO",
            "$2a$04$abcdefghijklmnopqrstuuZKHeKGIn97mgsO8VdzozyHfl2exlHDO",
            "$1$testsalt$VfgL0urP.9K12MDbBJpLB1",
            "$5$testsalt$HxKIPPKlEMkdm5vtjUAYlOrt2u7OZXAula9HXuQpLs6",
            "$6$rounds=1000$testsalt$qdYh4IewGpOfmPY3ArEL7MkvCYpbVZb2hPoBpcJI1e7xHAgU/BshCT7RPM6QHfvR2K3vHOT64/T5gdnbpQh571",
            "ab5eK2QJ665Kg",
            "{SHA}Okizm7rpZ5ULLBkqih5yRd9eCUw=",
            "{SSHA}7XbXZJ8bRZ4q7VufMtX3tUY2r7hzYWx0",
            "{PLAIN}test-only",
        ] {
            let parsed = hash.parse().unwrap();
            assert!(verify(b"test-only", &parsed), "{hash}");
            assert!(!verify(b"best-only", &parsed) && !verify(b"", &parsed), "{hash}");
        }
    }

    #[test]
    fn clear_text_and_endless_hashes_are_not_taken_at_all() {
        let slow = format!("$2y$31${}", "a".repeat(53));
        for hash in
            ["test-only", "", &slow, "$6$rounds=999999999$salt$x", "$6$rounds=999999999$salt"]
        {
            assert!(hash.parse::<PasswordHash>().is_err(), "{hash}");
        }
    }
}
