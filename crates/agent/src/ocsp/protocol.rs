//! Writes the request for one certificate, and checks the response (RFC 6960). Nothing here does I/O.
//!
//! HAProxy checks no signature, and shares one response among all certificates of the same issuer and
//! serial number. So without these checks, a tenant could replace the response of another.

use std::time::{Duration, SystemTime};

use hawser_model::Staple;
use http::Uri;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use x509_cert::der::asn1::{AnyRef, ObjectIdentifier, OctetString};
use x509_cert::der::{self, Decode, Encode, Reader, SliceReader};
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_ocsp::{
    BasicOcspResponse, CertId, CertStatus, OcspGeneralizedTime, OcspRequest, OcspResponse,
    OcspResponseStatus, Request, TbsRequest,
};
use x509_parser::asn1_rs::BitString;
use x509_parser::oid_registry::OID_PKIX_ACCESS_DESCRIPTOR_OCSP;
use x509_parser::prelude::{
    AlgorithmIdentifier, FromDer, GeneralName, ParsedExtension, X509Certificate,
};
use x509_parser::verify::verify_signature;

/// HAProxy and most responders know a certificate only by hashes of this kind.
const SHA1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.14.3.2.26");
/// HAProxy allows for clocks that differ by this much, so it stops sending a response this early.
const CLOCK_SKEW: Duration = Duration::from_secs(300);
/// Each costs two checks of a signature.
const MAX_SIGNERS: usize = 4;

/// What to ask about one certificate, and whom.
pub struct Inquiry {
    pub responder: Uri,
    pub request: Vec<u8>,
    id: CertId,
    issuer: Vec<u8>,
}

#[derive(Debug)]
pub struct Answer {
    pub staple: Staple,
    pub issued: SystemTime,
    pub is_revoked: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unaskable {
    #[error("it names no responder at an http or https URL")]
    NoResponder,
    #[error("tls.crt lacks the certificate of its issuer; append that")]
    NoIssuer,
    #[error("its issuer's signature is wrong or of an unsupported kind; have it issued again")]
    WrongIssuer,
    #[error("it is not valid DER ({0}); have it issued again")]
    Damaged(der::Error),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadAnswer {
    #[error("the answer is no OCSP response ({0})")]
    Damaged(der::Error),
    #[error("the responder answered {0:?}")]
    Refused(OcspResponseStatus),
    #[error("the response is not about this certificate alone")]
    OtherCertificate,
    #[error("the response is signed neither by the issuer nor by a responder that it authorised")]
    Unsigned,
    #[error("the responder does not know the certificate")]
    Unknown,
    #[error("the response has no nextUpdate")]
    NoExpiry,
    #[error("the response is not valid now and for the next five minutes; check the clocks")]
    NotCurrent,
}

impl Inquiry {
    /// The chain starts with the leaf.
    pub fn new(chain: &[Vec<u8>]) -> Result<Self, Unaskable> {
        let leaf = chain.first().and_then(|der| parse(der)).ok_or(Unaskable::NoResponder)?;
        let responder = responder(&leaf).ok_or(Unaskable::NoResponder)?;
        let issuer_der = chain.get(1).ok_or(Unaskable::NoIssuer)?;
        let issuer = parse(issuer_der).filter(|issuer| issuer.subject() == leaf.issuer());
        let issuer = issuer.ok_or(Unaskable::NoIssuer)?;
        leaf.verify_signature(Some(issuer.public_key())).map_err(|_| Unaskable::WrongIssuer)?;
        let id = certificate_id(&leaf, &issuer).map_err(Unaskable::Damaged)?;
        // There is no nonce, since a staple is meant to be replayed.
        let request_list = vec![Request { req_cert: id.clone(), single_request_extensions: None }];
        let tbs_request = TbsRequest { request_list, ..TbsRequest::default() };
        let request = OcspRequest { tbs_request, optional_signature: None };
        let request = request.to_der().map_err(Unaskable::Damaged)?;
        Ok(Self { responder, request, id, issuer: issuer_der.clone() })
    }

    pub fn check(&self, der: &[u8], now: SystemTime) -> Result<Answer, BadAnswer> {
        let OcspResponse { response_status, response_bytes } =
            OcspResponse::from_der(der).map_err(BadAnswer::Damaged)?;
        let body = response_bytes.filter(|_| response_status == OcspResponseStatus::Successful);
        let body = body.ok_or(BadAnswer::Refused(response_status))?.response;
        let response = BasicOcspResponse::from_der(body.as_bytes()).map_err(BadAnswer::Damaged)?;
        let [single] = response.tbs_response_data.responses.as_slice() else {
            return Err(BadAnswer::OtherCertificate);
        };
        if !is_same(&single.cert_id, &self.id) {
            return Err(BadAnswer::OtherCertificate);
        }
        self.verify(&response, body.as_bytes()).ok_or(BadAnswer::Unsigned)?;
        let is_revoked = match single.cert_status {
            CertStatus::Good(_) => false,
            CertStatus::Revoked(_) => true,
            CertStatus::Unknown(_) => return Err(BadAnswer::Unknown),
        };
        let time = |time: OcspGeneralizedTime| SystemTime::UNIX_EPOCH + time.0.to_unix_duration();
        let issued = time(single.this_update);
        let usable_until = time(single.next_update.ok_or(BadAnswer::NoExpiry)?) - CLOCK_SKEW;
        if issued > now + CLOCK_SKEW || usable_until <= now {
            return Err(BadAnswer::NotCurrent);
        }
        Ok(Answer { staple: Staple { der: der.into(), usable_until }, issued, is_revoked })
    }

    /// `der` is the response as it came, since encoding it again could change the signed bytes.
    fn verify(&self, response: &BasicOcspResponse, der: &[u8]) -> Option<()> {
        let mut fields = SliceReader::new(AnyRef::from_der(der).ok()?.value()).ok()?;
        let (signed, algorithm) = (fields.tlv_bytes().ok()?, fields.tlv_bytes().ok()?);
        let (_, algorithm) = AlgorithmIdentifier::from_der(algorithm).ok()?;
        let signature = BitString::new(0, response.signature.as_bytes()?);
        let has_signed = |signer: &X509Certificate| {
            verify_signature(signer.public_key(), &algorithm, &signature, signed).is_ok()
        };
        let issuer = parse(&self.issuer)?;
        let is_signing_delegate = |der: Vec<u8>| {
            parse(&der).is_some_and(|signer| is_delegate(&signer, &issuer) && has_signed(&signer))
        };
        let enclosed = response.certs.iter().flatten().take(MAX_SIGNERS);
        let mut enclosed = enclosed.filter_map(|certificate| certificate.to_der().ok());
        (has_signed(&issuer) || enclosed.any(is_signing_delegate)).then_some(())
    }
}

fn parse(der: &[u8]) -> Option<X509Certificate<'_>> {
    X509Certificate::from_der(der).ok().map(|(_, certificate)| certificate)
}

fn responder(leaf: &X509Certificate) -> Option<Uri> {
    let places = leaf.extensions().iter().filter_map(|it| match it.parsed_extension() {
        ParsedExtension::AuthorityInfoAccess(access) => Some(&access.accessdescs),
        _ => None,
    });
    let responders =
        places.flatten().filter(|it| it.access_method == OID_PKIX_ACCESS_DESCRIPTOR_OCSP);
    let mut urls = responders.filter_map(|it| match it.access_location {
        GeneralName::URI(url) => url.parse::<Uri>().ok(),
        _ => None,
    });
    urls.find(|url| matches!(url.scheme_str(), Some("http" | "https")))
}

fn certificate_id(leaf: &X509Certificate, issuer: &X509Certificate) -> der::Result<CertId> {
    let hash = |bytes: &[u8]| OctetString::new(digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref());
    let serial = AnyRef::new(der::Tag::Integer, leaf.raw_serial())?.to_der()?;
    Ok(CertId {
        hash_algorithm: AlgorithmIdentifierOwned {
            oid: SHA1,
            parameters: Some(AnyRef::NULL.into()),
        },
        issuer_name_hash: hash(leaf.issuer().as_raw())?,
        issuer_key_hash: hash(&issuer.public_key().subject_public_key.data)?,
        serial_number: SerialNumber::from_der(&serial)?,
    })
}

/// Responders differ in whether they write the hash's empty parameters.
fn is_same(a: &CertId, b: &CertId) -> bool {
    a.hash_algorithm.oid == b.hash_algorithm.oid
        && a.issuer_name_hash == b.issuer_name_hash
        && a.issuer_key_hash == b.issuer_key_hash
        && a.serial_number == b.serial_number
}

/// Whether the issuer has authorised this certificate to answer for it.
fn is_delegate(signer: &X509Certificate, issuer: &X509Certificate) -> bool {
    let usage = signer.extended_key_usage().ok().flatten();
    usage.is_some_and(|usage| usage.value.ocsp_signing)
        && signer.validity().is_valid()
        && signer.verify_signature(Some(issuer.public_key())).is_ok()
}
