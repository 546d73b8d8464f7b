//! Turns the documents in manifest files into Kubernetes objects.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use hawser_model::{Name, QualifiedName};
use hawser_translate::Kind;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::documents;
use super::gateway_objects::GatewayObject;
use super::snapshot::Snapshot;
use super::stand_ins;

const MAX_FOLDER_DEPTH: usize = 32;
/// The kinds that are read, each with its `apiVersion`.
const KINDS: [(&str, &str); 7] = [
    ("Ingress", "networking.k8s.io/v1"),
    ("IngressClass", "networking.k8s.io/v1"),
    ("EndpointSlice", "discovery.k8s.io/v1"),
    ("Namespace", "v1"),
    ("Service", "v1"),
    ("Secret", "v1"),
    ("ConfigMap", "v1"),
];
/// Each `apiVersion` that no longer exists, with the release of Kubernetes that removed it.
const REMOVED: [(&str, &str); 3] = [
    ("extensions/v1beta1", "1.22"),
    ("networking.k8s.io/v1beta1", "1.22"),
    ("discovery.k8s.io/v1beta1", "1.25"),
];

#[derive(Default)]
struct Loader<'a> {
    snapshot: Snapshot,
    /// Empty means all.
    namespaces: &'a [Name],
    /// Stands in for the creation times that manifests lack: they count as applied in order.
    clock: jiff::Timestamp,
    /// The file and line of the document that is being read.
    place: String,
    /// The file and line at which each Ingress was found.
    places: BTreeMap<QualifiedName, String>,
    has_objects: bool,
}

pub fn read(paths: &[PathBuf], namespaces: &[Name]) -> Result<Snapshot> {
    let mut loader = Loader { namespaces, clock: jiff::Timestamp::now(), ..Loader::default() };
    for path in paths {
        let mut files = Vec::new();
        find_files(path, 0, &mut files)?;
        for file in files {
            let errors = loader.load_file(&file);
            // A folder may hold charts and much else, while a file that was named is meant to be read.
            if file == *path
                && let Some(error) = errors.first()
            {
                bail!("{error}");
            }
            loader.snapshot.unreadable.extend(errors);
        }
    }
    if !loader.has_objects {
        let causes = loader.snapshot.unreadable.iter().map(|cause| format!("\n{cause}"));
        bail!(
            "the input holds no Kubernetes object; give manifests, or kubectl's -o yaml{}",
            String::from_iter(causes)
        );
    }
    for gateway in stand_ins::add(&mut loader.snapshot.gateway_objects) {
        loader.snapshot.notes.insert(format!(
            "Gateway {gateway} is not in the input, so it is taken to admit its routes on ports 80 and 443"
        ));
    }
    Ok(loader.snapshot)
}

fn find_files(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        let is_manifest = path.extension().is_some_and(|extension| {
            ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        // A file that the user named is read whatever it is called.
        if depth == 0 || (is_manifest && path.is_file()) {
            files.push(path.to_owned());
        }
        return Ok(());
    }
    if depth == MAX_FOLDER_DEPTH {
        bail!(
            "{} is more than {MAX_FOLDER_DEPTH} folders deep; name a folder further in",
            path.display()
        );
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.retain(|entry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        // A link to a folder could lead in circles.
        let is_linked_folder = entry.path().is_symlink() && entry.path().is_dir();
        !is_hidden && !is_linked_folder
    });
    entries.iter().try_for_each(|entry| find_files(&entry.path(), depth + 1, files))
}

impl Loader<'_> {
    /// Loads each document that can be read, and returns why the others cannot.
    fn load_file(&mut self, file: &Path) -> Vec<String> {
        let documents = match documents::read(file) {
            Ok(documents) => documents,
            Err(error) => return vec![format!("{error:#}")],
        };
        let errors = documents.into_iter().filter_map(|document| {
            self.place.clone_from(&document.place);
            self.load(document.value, None).context(document.place).err()
        });
        errors.map(|error| format!("{error:#}")).collect()
    }

    /// Loads one object, or each item of a list. The items of a list such as `IngressList` have no
    /// kind or version of their own, and take `list_type`.
    fn load(&mut self, mut object: Value, list_type: Option<(&str, &str)>) -> Result<()> {
        let text = |name: &str| object.get(name).and_then(Value::as_str).map(str::to_owned);
        let kind = text("kind").or(list_type.map(|(kind, _)| kind.to_owned())).unwrap_or_default();
        let version = text("apiVersion")
            .or(list_type.map(|(_, version)| version.to_owned()))
            .unwrap_or_default();
        self.has_objects |= !kind.is_empty();
        let items =
            if kind.ends_with("List") { object.get_mut("items") } else { Some(&mut object) };
        if let Some(Value::Array(items)) = items {
            return items.drain(..).try_for_each(|item| {
                self.load(item, Some((kind.trim_end_matches("List"), &version)))
            });
        }
        let of_gateway_api = Kind::OF_GATEWAY_API.into_iter().find(|it| it.name() == kind);
        let group = version.split('/').next();
        // Istio has a kind Gateway of its own.
        if let Some(kind) = of_gateway_api.filter(|_| group == Some(Kind::GATEWAY_GROUP)) {
            return self.load_of_gateway_api(kind, object);
        } else if let Some(meant) = Kind::OF_GATEWAY_API.iter().find(|it| {
            it.name().eq_ignore_ascii_case(kind.trim())
                && (group == Some(Kind::GATEWAY_GROUP) || !version.contains('/'))
        }) {
            bail!(
                "there is no kind {kind:?} in apiVersion {version:?}; write {meant} and {}",
                meant.api_version()
            );
        }
        let Some((_, current)) = KINDS.iter().find(|(known, _)| *known == kind) else {
            let is_ours = kind.is_empty() || version.starts_with("networking.k8s.io/");
            if is_ours && object.pointer("/spec/rules").is_some() {
                bail!("an object has rules and the kind {kind:?}; write kind: Ingress");
            }
            if let Some((meant, _)) =
                KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(kind.trim()))
            {
                bail!("there is no kind {kind:?}; write {meant}");
            }
            return Ok(());
        };
        let name = object.pointer("/metadata/name").map(scalar_text).unwrap_or_default();
        if let Some((_, release)) = REMOVED.iter().find(|(known, _)| *known == version) {
            bail!(
                "{kind} {name:?} has apiVersion {version}, which Kubernetes removed in {release}; convert it to {current}"
            );
        } else if version != *current {
            // Another group's kind of the same name, such as Knative's Service.
            let is_foreign =
                version.contains('/') && version.split('/').next() != current.split('/').next();
            return if is_foreign {
                Ok(())
            } else {
                Err(anyhow!("{kind} {name:?} has apiVersion {version:?}; write {current}"))
            };
        }
        let key = key_of(&kind, &object)?;
        if kind == "Ingress" {
            check_ingress(&object).with_context(|| format!("Ingress {name:?} cannot be read"))?;
            if let Some(earlier) = self.places.insert(key.clone(), self.place.clone()) {
                self.snapshot.notes.insert(format!(
                    "Ingress {key} at {} replaces the one at {earlier}, which is not looked at",
                    self.place
                ));
            }
        }
        self.fill_in_defaults(&mut object, &key, &kind, current);
        self.add(&kind, key, object).with_context(|| format!("{kind} {name:?} cannot be read"))
    }

    /// Every version of a kind is read alike, since the fields that they share mean the same.
    fn load_of_gateway_api(&mut self, kind: Kind, mut object: Value) -> Result<()> {
        let key = key_of(kind.name(), &object)?;
        let is_watched = self.namespaces.is_empty() || self.namespaces.contains(&key.namespace);
        if !is_watched && kind != Kind::GatewayClass {
            return Ok(());
        }
        self.fill_in_defaults(&mut object, &key, kind.name(), kind.api_version());
        let mut take =
            |field: &str| object.get_mut(field).map(Value::take).filter(|it| !it.is_null());
        let metadata = decode(take("metadata").unwrap_or_default())
            .with_context(|| format!("the metadata of {kind} {key} cannot be read"))?;
        let spec = take("spec").with_context(|| format!("{kind} {key} has no spec; add one"))?;
        self.snapshot.gateway_objects.push(GatewayObject { kind, metadata, spec });
        Ok(())
    }

    /// Sets the namespace and creation time as the API server would, and turns unquoted numbers and
    /// booleans into text where only text is allowed.
    fn fill_in_defaults(
        &mut self,
        object: &mut Value,
        key: &QualifiedName,
        kind: &str,
        version: &str,
    ) {
        for path in ["/metadata/annotations", "/metadata/labels", "/data", "/stringData"] {
            let entries =
                object.pointer_mut(path).and_then(Value::as_object_mut).into_iter().flatten();
            entries
                .filter(|(_, value)| !value.is_array() && !value.is_object())
                .for_each(|(_, value)| *value = scalar_text(value).into());
        }
        self.clock =
            self.clock.checked_add(jiff::SignedDuration::from_secs(1)).unwrap_or(self.clock);
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.extend([
                ("name".to_owned(), json!(key.name.as_str())),
                ("namespace".to_owned(), json!(key.namespace.as_str())),
            ]);
            let created = metadata.entry("creationTimestamp").or_insert(Value::Null);
            if created.is_null() {
                *created = self.clock.to_string().into();
            }
        }
        if let Some(fields) = object.as_object_mut() {
            fields.insert("kind".to_owned(), json!(kind));
            fields.insert("apiVersion".to_owned(), json!(version));
        }
    }

    fn add(&mut self, kind: &str, key: QualifiedName, object: Value) -> Result<()> {
        let snapshot = &mut self.snapshot;
        match kind {
            "Ingress"
                if !self.namespaces.is_empty() && !self.namespaces.contains(&key.namespace) => {}
            "Ingress" => snapshot.add_ingress(decode(object)?),
            "IngressClass" => snapshot.classes.push(decode(object)?),
            "Service" => snapshot.services.push(decode(object)?),
            "Namespace" => snapshot.namespaces.push(decode(object)?),
            "EndpointSlice" => snapshot.slices.push(decode(object)?),
            "ConfigMap" => drop(snapshot.config_maps.insert(key, decode(object)?)),
            // A Secret that cannot be decoded, such as one encrypted by SOPS, counts as left out. The
            // error is not shown, since it could quote the Secret.
            _ => {
                if let Ok(secret) = serde_json::from_value(object) {
                    snapshot.secrets.insert(key, secret);
                }
            }
        }
        Ok(())
    }
}

fn key_of(kind: &str, object: &Value) -> Result<QualifiedName> {
    let text = |place: &str| object.pointer(place).map(scalar_text).filter(|it| !it.is_empty());
    let (namespace, name) =
        (text("/metadata/namespace"), text("/metadata/name").unwrap_or_default());
    QualifiedName::new(namespace.as_deref().unwrap_or("default"), &name).map_err(|error| {
        anyhow!("{kind} {name:?} has no usable metadata.name and namespace: {error}")
    })
}

/// Refuses two mistakes that would otherwise be misread in silence.
fn check_ingress(ingress: &Value) -> Result<()> {
    if ingress.get("spec").is_some_and(|spec| spec.to_string().contains("\"serviceName\":")) {
        bail!("serviceName and servicePort went with v1beta1; write service.name and service.port");
    }
    // An unquoted number loses its spelling, so `1.10` would become `1.1`.
    let annotations = ingress.pointer("/metadata/annotations").and_then(Value::as_object);
    let is_read =
        |name: &str| name.starts_with("nginx.ingress.") || name.starts_with("hawser.dev/");
    match annotations.into_iter().flatten().find(|(name, value)| value.is_f64() && is_read(name)) {
        Some((name, _)) => {
            bail!("{name} is a number that may not keep its digits; put it in quotes")
        }
        None => Ok(()),
    }
}

fn decode<K: DeserializeOwned>(object: Value) -> Result<K> {
    serde_path_to_error::deserialize(object)
        .map_err(|error| anyhow!("{}: {}", error.path(), error.inner()))
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
