use std::sync::Arc;

use hawser_model::policy::Credentials;
use hawser_model::{CaBundle, Certificate, Shared};
use k8s_openapi::api::core::v1 as api;

const MAX_USERS: usize = 10_000;

/// What a Secret offers. Each `Err` finishes the sentence "Secret NAME ...".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub(crate) certificate: Result<Arc<Certificate>, String>,
    pub(crate) has_key: bool,
    pub(crate) ca: Result<Shared<CaBundle>, String>,
    /// The users of an `htpasswd` file under the key `auth`.
    pub(crate) user_file: Result<Users, String>,
    /// The users of a Secret in which each key is a user, and its value a hash.
    pub(crate) user_map: Result<Users, String>,
    /// The Secret is not in the input, and is taken to be all that it should be.
    pub(crate) is_assumed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Users {
    pub credentials: Shared<Credentials>,
    /// Why the first user who was left out was. It names neither user nor hash.
    pub fault: Option<String>,
}

impl Secret {
    pub fn missing() -> Self {
        Self::lacking("does not exist".to_owned())
    }

    pub fn unreadable(cause: &str) -> Self {
        Self::lacking(format!("cannot be read ({cause})"))
    }

    /// Stands for a Secret that is not in the input.
    pub fn assumed(stand_in: &Arc<Certificate>) -> Self {
        let nobody = Ok(Users { credentials: Shared::new(Credentials::default()), fault: None });
        Self {
            certificate: Ok(stand_in.clone()),
            has_key: true,
            ca: ca_bundle(stand_in.chain_pem().as_bytes(), None),
            user_file: nobody.clone(),
            user_map: nobody,
            is_assumed: true,
        }
    }

    fn lacking(cause: String) -> Self {
        Self {
            certificate: Err(cause.clone()),
            has_key: false,
            ca: Err(cause.clone()),
            user_file: Err(cause.clone()),
            user_map: Err(cause),
            is_assumed: false,
        }
    }
}

impl From<&api::Secret> for Secret {
    fn from(secret: &api::Secret) -> Self {
        // Only a manifest has `stringData`: the API server merges it into `data`.
        let written =
            secret.string_data.iter().flatten().map(|(name, text)| (name, text.as_bytes()));
        let entries =
            Vec::from_iter(written.chain(
                secret.data.iter().flatten().map(|(name, bytes)| (name, bytes.0.as_slice())),
            ));
        let entry = |name: &str| {
            entries
                .iter()
                .find(|(it, _)| *it == name)
                .map(|(_, bytes)| *bytes)
                .ok_or_else(|| format!("has no {name}"))
        };
        let certificate = entry("tls.crt").and_then(|chain| {
            Certificate::from_pem(chain, entry("tls.key")?)
                .map(Arc::new)
                .map_err(|error| format!("is unusable ({error})"))
        });
        Self {
            certificate,
            has_key: entry("tls.key").is_ok_and(|key| !key.is_empty()),
            ca: entry("ca.crt").and_then(|authorities| {
                ca_bundle(authorities, entry("ca.crl").ok().filter(|list| !list.is_empty()))
            }),
            user_file: entry("auth").and_then(|file| users(lines(file))),
            user_map: users(entries.iter().map(|(name, hash)| (name.as_bytes(), *hash))),
            is_assumed: false,
        }
    }
}

pub(super) fn ca_bundle(
    authorities: &[u8],
    revocations: Option<&[u8]>,
) -> Result<Shared<CaBundle>, String> {
    CaBundle::from_pem(authorities, revocations)
        .map(Shared::new)
        .map_err(|error| format!("is unusable ({error})"))
}

/// The user and the hash of each line. Editors on Windows put a byte order mark first.
fn lines(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let lines = file
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(file)
        .split(|b| *b == b'\n')
        .map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty() && !line.starts_with(b"#")).map(|line| {
        let mut fields = line.split(|b| *b == b':');
        (fields.next().unwrap_or_default(), fields.next().unwrap_or_default())
    })
}

fn users<'a>(entries: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Result<Users, String> {
    let (mut credentials, mut fault) = (Credentials::default(), None);
    for (at, (user, hash)) in entries.enumerate() {
        if at == MAX_USERS {
            return Err(format!("is over the limit of {MAX_USERS} users"));
        }
        match String::from_utf8_lossy(hash).trim().parse() {
            // As in nginx, the first line for a user counts.
            Ok(hash) => {
                credentials.0.entry(user.to_vec()).or_insert(hash);
            }
            Err(error) => {
                fault.get_or_insert_with(|| format!("the hash of user number {} {error}", at + 1));
            }
        }
    }
    if credentials.0.is_empty() {
        return Err(format!(
            "holds no usable user{}",
            fault.map(|fault| format!(" ({fault})")).unwrap_or_default()
        ));
    }
    Ok(Users { credentials: Shared::new(credentials), fault })
}
