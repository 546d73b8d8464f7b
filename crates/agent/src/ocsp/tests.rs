//! Responses that no honest responder would give. The end-to-end tests have OpenSSL's.

use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, SigningKey,
};
use x509_cert::der::asn1::{BitString, GeneralizedTime, ObjectIdentifier, OctetString};
use x509_cert::der::{Decode, Encode};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_ocsp::{
    BasicOcspResponse, CertStatus, OcspGeneralizedTime, OcspRequest, OcspResponse,
    OcspResponseStatus, ResponderId, ResponseData, RevokedInfo, SingleResponse,
};

use super::protocol::{BadAnswer, Inquiry, Unaskable};
use super::renewal::{until_renewal, until_retry};

type Authority = CertifiedIssuer<'static, KeyPair>;
type Signer = (Vec<u8>, KeyPair);

const URL: &str = "http://ocsp.test/";
const NOW: Duration = Duration::from_secs(1_800_000_000);

fn new_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap()
}

fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "Authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, new_key()).unwrap()
}

fn issue(authority: &Authority, edit: impl FnOnce(&mut CertificateParams)) -> Signer {
    let (mut params, key) = (CertificateParams::default(), new_key());
    edit(&mut params);
    (params.signed_by(&key, authority).unwrap().der().to_vec(), key)
}

fn leaf(authority: &Authority, url: &str) -> Vec<u8> {
    let tagged = |tag: u8, content: &[u8]| [&[tag, content.len() as u8], content].concat();
    let method = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.48.1").to_der().unwrap();
    let access = tagged(0x30, &tagged(0x30, &[method, tagged(0x86, url.as_bytes())].concat()));
    let extension = CustomExtension::from_oid_content(&[1, 3, 6, 1, 5, 5, 7, 1, 1], access);
    issue(authority, |params| params.custom_extensions.push(extension)).0
}

fn inquiry(authority: &Authority) -> Inquiry {
    Inquiry::new(&[leaf(authority, URL), authority.der().to_vec()]).unwrap()
}

fn in_minutes(minutes: i64) -> OcspGeneralizedTime {
    let time = Duration::from_secs(NOW.as_secs().saturating_add_signed(60 * minutes));
    GeneralizedTime::from_unix_duration(time).unwrap().into()
}

fn good(inquiry: &Inquiry) -> SingleResponse {
    let mut request = OcspRequest::from_der(&inquiry.request).unwrap();
    SingleResponse {
        cert_id: request.tbs_request.request_list.remove(0).req_cert,
        cert_status: CertStatus::good(),
        this_update: in_minutes(0),
        next_update: Some(in_minutes(60)),
        single_extensions: None,
    }
}

fn signed(responses: Vec<SingleResponse>, key: &KeyPair, enclosed: &[u8]) -> Vec<u8> {
    let data = ResponseData {
        version: Default::default(),
        responder_id: ResponderId::ByKey(OctetString::new([0; 20]).unwrap()),
        produced_at: in_minutes(0),
        responses,
        response_extensions: None,
    };
    let signature = key.sign(&data.to_der().unwrap()).unwrap();
    let ecdsa_with_sha384 = ObjectIdentifier::new_unwrap("1.2.840.10045.4.3.3");
    let response = BasicOcspResponse {
        tbs_response_data: data,
        signature_algorithm: AlgorithmIdentifierOwned { oid: ecdsa_with_sha384, parameters: None },
        signature: BitString::from_bytes(&signature).unwrap(),
        certs: Some(vec![x509_cert::Certificate::from_der(enclosed).unwrap()]),
    };
    OcspResponse::successful(response).unwrap().to_der().unwrap()
}

/// Whether the response says that the certificate is revoked.
fn check(inquiry: &Inquiry, der: &[u8]) -> Result<bool, BadAnswer> {
    inquiry.check(der, SystemTime::UNIX_EPOCH + NOW).map(|answer| answer.is_revoked)
}

#[test]
fn only_a_certificate_that_its_chain_has_issued_is_asked_about() {
    let (ours, namesake) = (authority(), authority());
    for (chain, wanted) in [
        (vec![issue(&ours, |_| ()).0, ours.der().to_vec()], Unaskable::NoResponder),
        (vec![leaf(&ours, "ldap://ocsp.test/"), ours.der().to_vec()], Unaskable::NoResponder),
        (vec![leaf(&ours, URL)], Unaskable::NoIssuer),
        (vec![leaf(&ours, URL), leaf(&ours, URL)], Unaskable::NoIssuer),
        (vec![leaf(&namesake, URL), ours.der().to_vec()], Unaskable::WrongIssuer),
    ] {
        assert_eq!(Inquiry::new(&chain).err(), Some(wanted));
    }
}

#[test]
fn only_the_issuer_and_its_current_delegates_may_sign_a_response() {
    let (ours, namesake) = (authority(), authority());
    let inquiry = inquiry(&ours);
    let delegate = |params: &mut CertificateParams| {
        params.extended_key_usages.push(ExtendedKeyUsagePurpose::OcspSigning);
    };
    let expired = |params: &mut CertificateParams| {
        delegate(params);
        params.not_after = rcgen::date_time_ymd(2020, 1, 1);
    };
    for (who, (certificate, key), wanted) in [
        ("a delegate", issue(&ours, delegate), Ok(false)),
        ("an expired delegate", issue(&ours, expired), Err(BadAnswer::Unsigned)),
        ("another customer", issue(&ours, |_| ()), Err(BadAnswer::Unsigned)),
        ("another issuer's delegate", issue(&namesake, delegate), Err(BadAnswer::Unsigned)),
        ("a stranger", (issue(&ours, delegate).0, new_key()), Err(BadAnswer::Unsigned)),
    ] {
        let response = signed(vec![good(&inquiry)], &key, &certificate);
        assert_eq!(check(&inquiry, &response), wanted, "{who}");
    }
}

#[test]
fn a_response_must_be_current_and_about_this_certificate_alone() {
    let ours = authority();
    let (inquiry, other) = (inquiry(&ours), inquiry(&ours));
    let edited = |edit: &dyn Fn(&mut SingleResponse)| {
        let mut response = good(&inquiry);
        edit(&mut response);
        vec![response]
    };
    let revoked = RevokedInfo { revocation_time: in_minutes(-1), revocation_reason: None };
    for (responses, wanted) in [
        (vec![good(&inquiry)], Ok(false)),
        (edited(&|it| it.cert_id.hash_algorithm.parameters = None), Ok(false)),
        (edited(&|it| it.cert_status = CertStatus::revoked(revoked)), Ok(true)),
        (edited(&|it| it.cert_status = CertStatus::unknown()), Err(BadAnswer::Unknown)),
        (edited(&|it| it.next_update = None), Err(BadAnswer::NoExpiry)),
        (edited(&|it| it.next_update = Some(in_minutes(5))), Err(BadAnswer::NotCurrent)),
        (edited(&|it| it.this_update = in_minutes(6)), Err(BadAnswer::NotCurrent)),
        (vec![good(&other)], Err(BadAnswer::OtherCertificate)),
        (vec![good(&inquiry), good(&other)], Err(BadAnswer::OtherCertificate)),
    ] {
        let response = signed(responses.clone(), ours.key(), ours.der());
        assert_eq!(check(&inquiry, &response), wanted, "{responses:?}");
    }
    let busy = OcspResponse::try_later().to_der().unwrap();
    assert_eq!(check(&inquiry, &busy), Err(BadAnswer::Refused(OcspResponseStatus::TryLater)));
    assert!(matches!(check(&inquiry, b"<html>"), Err(BadAnswer::Damaged(_))));
}

#[test]
fn renewals_and_retries_are_neither_too_frequent_nor_too_rare() {
    for (left, wanted) in [(1, 30), (3600, 1800), (7 * 86_400, 6 * 3600)] {
        assert_eq!(until_renewal(Duration::from_secs(left)).as_secs(), wanted);
    }
    assert_eq!([1, 2, 3, 10, u32::MAX].map(|it| until_retry(it).as_secs()), [1, 2, 4, 300, 300]);
}
