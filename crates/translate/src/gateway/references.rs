//! Follows references to Secrets, ConfigMaps and Services, across namespaces where a grant allows it.

use hawser_model::{CaBundle, Certificate, Name, QualifiedName, Shared};
use hawser_nginx::quoted;

use super::api::{Grant, Reference};
use super::fault::Fault;
use super::input::ObjectKey;
use super::objects::Objects;
use crate::engine::Waiting;
use crate::report::Kind;
use crate::resources::{CERTIFICATE_REMEDY, Reader};

/// Reads on behalf of one object.
pub struct Referrer<'a, 'r> {
    pub reader: &'r mut Reader<'a>,
    pub objects: &'r Objects,
    pub from: ObjectKey,
    /// Some lookup has no answer yet. The work goes on, so that all are asked for at once, and its
    /// result is dropped.
    is_waiting: bool,
}

/// The authorities of the references that could be followed, and the faults of the others.
pub struct Authorities {
    pub bundle: Option<Shared<CaBundle>>,
    pub faults: Vec<Fault>,
}

impl<'a, 'r> Referrer<'a, 'r> {
    pub fn new(reader: &'r mut Reader<'a>, objects: &'r Objects, from: ObjectKey) -> Self {
        Self { reader, objects, from, is_waiting: false }
    }

    pub fn namespace(&self) -> &Name {
        &self.from.name.namespace
    }

    pub fn finish<T>(self, result: T) -> Result<T, Waiting> {
        if self.is_waiting { Err(Waiting) } else { Ok(result) }
    }

    /// An `Err` finishes the sentence "KIND NAME ...".
    pub fn awaited<T>(&mut self, lookup: Result<T, Waiting>) -> Result<T, String> {
        self.is_waiting |= lookup.is_err();
        lookup.map_err(|Waiting| "has not been read yet".to_owned())
    }

    /// The name of an object of this core `kind`. `invalid` is the reason if none can have that name.
    pub fn follow(
        &mut self,
        reference: &Reference,
        kind: &str,
        invalid: &'static str,
    ) -> Result<QualifiedName, Fault> {
        let namespace = reference.namespace.as_deref().unwrap_or(self.namespace().as_str());
        let key = QualifiedName::new(namespace, &reference.name).map_err(|error| {
            Fault::new(
                invalid,
                "name",
                format!("{} names no {kind}: {error}", quoted(&reference.name)),
            )
        })?;
        let (from_kind, from) = (self.from.kind, &self.from.name.namespace);
        let permits = |grant: &Grant| {
            let is_source = |it: &Reference| {
                it.group == Kind::GATEWAY_GROUP
                    && it.kind.as_deref() == Some(from_kind.name())
                    && it.namespace.as_deref() == Some(from.as_str())
            };
            let is_target =
                |it: &Reference| it.is_core(kind) && ["", &reference.name].contains(&&*it.name);
            grant.from.iter().any(is_source) && grant.to.iter().any(is_target)
        };
        if key.namespace == *from
            || self.objects.grants_in(self.reader, &key.namespace).any(permits)
        {
            return Ok(key);
        }
        let message = format!(
            "{kind} {key} is in another namespace; create a ReferenceGrant there, from {from_kind} in {from} to {kind}"
        );
        Err(Fault::new("RefNotPermitted", "namespace", message))
    }

    /// `invalid` is the reason for any fault but a missing grant.
    pub fn certificate(
        &mut self,
        reference: &Reference,
        invalid: &'static str,
    ) -> Result<(QualifiedName, Shared<Certificate>), Fault> {
        if !reference.is_core("Secret") {
            return Err(Fault::new(
                invalid,
                "kind",
                "only a Secret can hold a certificate; name one",
            ));
        }
        let key = self.follow(reference, "Secret", invalid)?;
        let secret = self.reader.secret(&key);
        match self.awaited(secret).and_then(|secret| secret.certificate.clone()) {
            Ok(certificate) => Ok((key, Shared::new(Certificate::clone(&certificate)))),
            Err(cause) => Err(Fault::new(
                invalid,
                "name",
                format!("Secret {key} {cause}; {CERTIFICATE_REMEDY}"),
            )),
        }
    }

    /// `wrong_kind` is the reason for a reference to neither a ConfigMap nor a Secret.
    pub fn authorities(
        &mut self,
        references: &[Reference],
        wrong_kind: &'static str,
    ) -> Authorities {
        let (mut found, mut faults) = (Vec::new(), Vec::new());
        for (at, reference) in references.iter().enumerate() {
            match self.authority(reference, wrong_kind) {
                Ok(bundle) => found.push(bundle),
                Err(fault) => faults.push(fault.below(format_args!("caCertificateRefs[{at}]"))),
            }
        }
        let joined = match found.as_slice() {
            [] => return Authorities { bundle: None, faults },
            [only] => Ok(only.clone()),
            all if all.iter().any(|it| it.revocations_pem().is_some()) => {
                Err("a ca.crl works only with a single reference".to_owned())
            }
            all => CaBundle::join(all.iter().map(|it| &**it))
                .map(Shared::new)
                .map_err(|it| it.to_string()),
        };
        let bundle =
            joined.and_then(|bundle| match self.reader.authorities_fault(bundle.digest()) {
                Some(cause) => Err(cause.to_owned()),
                None => Ok(bundle),
            });
        faults.extend(bundle.as_ref().err().map(|cause| {
            let message = format!("the authorities cannot be used ({cause}); name others");
            Fault::new(INVALID_CA, "caCertificateRefs", message)
        }));
        Authorities { bundle: bundle.ok(), faults }
    }

    fn authority(
        &mut self,
        reference: &Reference,
        wrong_kind: &'static str,
    ) -> Result<Shared<CaBundle>, Fault> {
        let Some(kind) = ["ConfigMap", "Secret"].into_iter().find(|kind| reference.is_core(kind))
        else {
            return Err(Fault::new(
                wrong_kind,
                "kind",
                "only a ConfigMap or a Secret can hold authorities; name one",
            ));
        };
        let key = self.follow(reference, kind, INVALID_CA)?;
        let found = match kind {
            "Secret" => self.reader.secret(&key).map(|secret| secret.ca.clone()),
            _ => (self.reader.config_map(&key))
                .map(|found| found.as_ref().map_err(Clone::clone)?.ca.clone()),
        };
        self.awaited(found).flatten().map_err(|cause| {
            Fault::new(
                INVALID_CA,
                "name",
                format!("{kind} {key} {cause}; put PEM certificates in its ca.crt"),
            )
        })
    }
}

const INVALID_CA: &str = "InvalidCACertificateRef";
