//! Why a call to the API server failed.

use std::error::Error;
use std::fmt;

use http::StatusCode;
use kube::core::Status;

/// A failed call. Its text never holds a response's body, which may be a Secret.
#[derive(Clone, Debug)]
pub struct Failure {
    code: Option<u16>,
    text: String,
}

impl Failure {
    pub fn timed_out() -> Self {
        Self { code: None, text: "the API server did not answer in time".to_owned() }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        self.code == Some(status.as_u16())
    }

    /// Whether authorization refused the call. Admission also answers 403, for example in a namespace
    /// that is terminating or over its quota, and only the wording tells the two apart.
    pub fn is_missing_right(&self) -> bool {
        let refusal = self.text.split_once("forbidden: User \"").map(|(_, rest)| rest);
        self.is(StatusCode::FORBIDDEN) && refusal.is_some_and(|rest| rest.contains("\" cannot "))
    }

    /// Whether the same call may succeed later with nobody's help: the server did not answer, was
    /// overloaded (429), or failed itself (5xx).
    pub fn is_transient(&self) -> bool {
        matches!(self.code, None | Some(429 | 500..))
    }
}

impl From<&Status> for Failure {
    fn from(status: &Status) -> Self {
        Self { code: Some(status.code), text: format!("{} {}", status.code, status.message) }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) => Self::from(&**status),
            kube::Error::SerdeError(_) => {
                Self { code: None, text: "the answer could not be decoded".to_owned() }
            }
            _ => Self { code: None, text: causes(&error) },
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Joins an error and its sources into one line. Many errors already quote their source, and
/// such a source is not repeated.
pub fn causes(error: &dyn Error) -> String {
    let mut text = error.to_string();
    let mut source = error.source();
    while let Some(cause) = source {
        let cause_text = cause.to_string();
        if !text.contains(&cause_text) {
            text = format!("{text}: {cause_text}");
        }
        source = cause.source();
    }
    text.replace('\n', " ")
}
