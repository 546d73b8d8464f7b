//! The responses that the relay makes itself.

use bytes::Bytes;
use hawser_haproxy::ProxyError;
use hawser_haproxy::spoe::Hop;
use hawser_model::script::{self, Status};
use http::header::{CONTENT_TYPE, LOCATION};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};

pub type Answer = Response<BoxBody<Bytes, hyper::Error>>;

/// The same as the backend `hawser-answer` sends.
pub fn from_script(answer: script::Answer) -> Answer {
    let page = || format!("<html><body><h1>{}</h1></body></html>\n", answer.status).into();
    let body = Full::from(answer.body.unwrap_or_else(page));
    let mut response = Response::new(body.map_err(|never| match never {}).boxed());
    set_status(&mut response, answer.status);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html"));
    headers
        .extend(answer.location.and_then(|location| Some((LOCATION, location.try_into().ok()?))));
    response
}

pub fn bare(status: Status) -> Answer {
    from_script(script::Answer::bare(status))
}

pub fn set_status(response: &mut Answer, status: Status) {
    *response.status_mut() = StatusCode::from_u16(status.code()).unwrap_or_default();
    response.extensions_mut().remove::<hyper::ext::ReasonPhrase>();
}

pub fn refusal(error: ProxyError) -> Answer {
    let mut response = bare(match error {
        ProxyError::BodyTooLarge => Status::BODY_TOO_LARGE,
        ProxyError::BadRequest => Status::BAD_REQUEST,
        ProxyError::BackendReset => Status::BAD_GATEWAY,
        _ => Status::UNAVAILABLE,
    });
    if let Ok(report) = HeaderValue::try_from(Hop::report(error)) {
        response.headers_mut().insert(Hop::REPORT_HEADER, report);
    }
    response
}
