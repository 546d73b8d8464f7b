use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::*;

struct Issued {
    leaf: String,
    intermediate: String,
    root: String,
    key: String,
}

fn params(common_name: &str, names: &[&str]) -> CertificateParams {
    let mut params =
        CertificateParams::new(names.iter().map(|name| name.to_string()).collect::<Vec<_>>())
            .unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}

fn issue(common_name: &str, names: &[&str]) -> Issued {
    let authority = |name| {
        let mut params = params(name, &[]);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
    };
    let new_key = || KeyPair::generate().unwrap();
    let root = CertifiedIssuer::self_signed(authority("root"), new_key()).unwrap();
    let intermediate =
        CertifiedIssuer::signed_by(authority("intermediate"), new_key(), &root).unwrap();
    let key = new_key();
    let leaf = params(common_name, names).signed_by(&key, &intermediate).unwrap();
    Issued {
        leaf: leaf.pem(),
        intermediate: intermediate.pem(),
        root: root.pem(),
        key: key.serialize_pem(),
    }
}

fn parse(chain: &str, key: &str) -> Result<Certificate, InvalidCertificate> {
    Certificate::from_pem(chain.as_bytes(), key.as_bytes())
}

#[test]
fn pem_as_people_paste_it_gives_the_clean_chain() {
    let Issued { leaf, intermediate, root, key } = issue("a", &["a.test"]);
    let clean = format!("{leaf}{intermediate}{root}");
    for chain in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n    "),
        clean.replace('\n', " "),
        format!("\u{feff}{}", clean.trim_end()),
        format!("Bag Attributes\n{leaf}\nsubject=x\n\n{intermediate}# root\n{root}"),
        format!("{root}{intermediate}{leaf}"),
        format!("{leaf}{root}{leaf}{intermediate}{key}"),
        format!("{}{}{root}", leaf.trim_end(), intermediate.trim_end()),
    ] {
        let certificate = parse(&chain, key.replace('\n', "\r\n").trim_end()).unwrap();
        assert_eq!(certificate.chain_pem(), clean, "{chain}");
        assert_eq!(certificate.private_key_pem(), key);
    }
}

#[test]
fn an_unusable_pair_is_refused_with_its_cause() {
    use InvalidCertificate::*;
    let Issued { leaf, key, .. } = issue("a", &["a.test"]);
    for (chain, key, cause) in [
        ("", key.as_str(), NoCertificate),
        (&leaf.replace("MII", "AAA"), &key, DamagedCertificate),
        (&leaf.repeat(200), &key, TooLarge),
        (&leaf, "", NoKey),
        (&leaf, &key.replace("MIG", "AAA"), DamagedKey),
        (&leaf, &key.replace("PRIVATE", "ENCRYPTED PRIVATE"), EncryptedKey),
        (&leaf, &issue("b", &[]).key, KeyMismatch),
    ] {
        assert_eq!(parse(chain, key), Err(cause));
    }
}

#[test]
fn the_common_name_counts_only_without_alternative_names() {
    let covers = |issued: Issued, host: &str| {
        parse(&issued.leaf, &issued.key).unwrap().covers(&host.parse().unwrap())
    };
    assert!(covers(issue("a.test", &[]), "a.test"));
    assert!(!covers(issue("a.test", &["b.test"]), "a.test"));
    assert!(covers(issue("x", &["*.A.test"]), "shop.a.test"));
}

#[test]
fn damage_anywhere_gives_an_error_or_pem_without_a_blank_line() {
    let Issued { leaf, key, .. } = issue("a", &["a.test"]);
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let mut both = format!("{leaf}{key}").into_bytes();
        let at = random.usize(..both.len());
        both[at] = random.u8(..);
        if let Ok(certificate) = Certificate::from_pem(&both, &both) {
            let text = [certificate.chain_pem(), certificate.private_key_pem()].concat();
            assert!(text.is_ascii() && !text.contains("\n\n") && !text.contains(';'));
        }
    }
}

#[test]
fn debug_output_holds_no_key() {
    let Issued { leaf, key, .. } = issue("a", &["a.test"]);
    assert!(!format!("{:?}", parse(&leaf, &key).unwrap()).contains("PRIVATE"));
}
