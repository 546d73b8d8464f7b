//! The problems that belong to a whole Ingress, and to no one host.

use std::collections::BTreeSet;

use hawser_model::{BackendId, QualifiedName, Target};
use hawser_nginx::catalogue::annotations::DEFAULT_BACKEND;

use super::object::Ingress;
use crate::options::Options;
use crate::report::Field;
use crate::resources::Reader;

/// Reports what is wrong with the Ingress taken alone, and each Service that it cannot use, once.
pub fn check(reader: &mut Reader, ingress: &Ingress) {
    reader.problems.extend_from_slice(&ingress.problems);
    let of_paths = ingress.all_paths().map(|rule| (&rule.target, Some(rule.position)));
    let default = ingress.default_backend.iter().map(|target| (target, None));
    let mut seen = BTreeSet::new();
    for (target, position) in of_paths.chain(default) {
        if let Target::Backend(id) = target
            && seen.insert(id)
        {
            reader.check_backend(&ingress.subject, id, || match position {
                Some(position) => Field::spec(format_args!("{position}.backend.service")),
                None => Field::spec("defaultBackend.service"),
            });
        }
    }
    if let Some(name) = ingress.annotations.values.own(DEFAULT_BACKEND) {
        let service = QualifiedName { name, ..ingress.key.clone() };
        let id = BackendId::new(service, Options::FIRST_PORT.into());
        let field = || ingress.annotations.field(DEFAULT_BACKEND.entry);
        reader.check_backend(&ingress.subject, &id, field);
    }
}
