//! Problems that belong to a whole Ingress or to the command line, and to no one host.

use std::collections::BTreeSet;

use hawser_model::{BackendId, QualifiedName, Target};

use crate::cluster::Reader;
use crate::objects::Ingress;
use crate::table::annotations::DEFAULT_BACKEND;
use crate::{Options, Reason, Subject};

pub fn ingress(reader: &mut Reader, ingress: &Ingress) {
    reader.problems.extend_from_slice(&ingress.problems);
    let of_paths = ingress.all_paths().map(|rule| (&rule.target, Some(rule.position)));
    let mut seen = BTreeSet::new();
    for (target, position) in
        of_paths.chain(ingress.default_backend.iter().map(|target| (target, None)))
    {
        if let Target::Backend(id) = target
            && seen.insert(id)
        {
            let field = || {
                position.map_or("spec.defaultBackend.service".to_owned(), |at| {
                    format!("{at}.backend.service")
                })
            };
            backend(reader, &ingress.subject, id, field);
        }
    }
    if let Some(name) = ingress.annotations.values.own(DEFAULT_BACKEND) {
        let id = BackendId::new(
            QualifiedName { name, ..ingress.key.clone() },
            Options::FIRST_PORT.into(),
        );
        backend(reader, &ingress.subject, &id, || ingress.annotations.field(DEFAULT_BACKEND.0));
    }
}

pub fn command_line(reader: &mut Reader) {
    if let Some(id) = reader.options.default_backend_id() {
        backend(reader, &Subject::CommandLine, &id, || "--default-backend-service".to_owned());
    }
}

fn backend(reader: &mut Reader, subject: &Subject, id: &BackendId, field: impl Fn() -> String) {
    if let Some(fault) = reader.fault(id) {
        let message = format!("requests get 503, as {fault}");
        reader.problems.push(subject.problem(Reason::UnusableBackend, field(), message));
    }
}
