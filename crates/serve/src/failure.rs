//! Why a request was not served.

use assize_hand::{Decision, NeedsTouch, Queued};
use assize_home::Braked;
use assize_requests::Problem;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) struct Failure {
    status: StatusCode,
    message: String,
    /// The part of the request, and the way to the field, such as `proposals.0.confidence`.
    field: Option<(&'static str, String)>,
    /// The decision that lacks a touch.
    pub unsigned: Option<Decision>,
}

/// The body of every error.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(crate) struct Body {
    /// A sentence. With status 422, a list of objects with `loc`, `msg` and `type`.
    detail: Value,
    /// The field at fault, such as `proposals.0.confidence`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Failure {
        Failure { status, message: message.into(), field: None, unsigned: None }
    }

    pub fn not_found(message: impl Into<String>) -> Failure {
        Failure::new(StatusCode::NOT_FOUND, message)
    }

    /// The request makes sense, and cannot be carried out as things stand.
    pub fn refused(cause: impl std::fmt::Display) -> Failure {
        Failure::new(StatusCode::CONFLICT, format!("{cause:#}"))
    }

    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> Failure {
        Failure { field: Some(("body", field.into())), ..Failure::new(StatusCode::UNPROCESSABLE_ENTITY, message) }
    }

    pub fn in_query(self) -> Failure {
        Failure { field: self.field.map(|(_, field)| ("query", field)), ..self }
    }

    pub fn words(&self) -> String {
        let field = self.field.as_ref().filter(|(_, field)| !field.is_empty());
        let words = format!("{}{}", field.map(|(_, field)| format!("{field}: ")).unwrap_or_default(), self.message);
        assize_secrets::mask(&words).into_owned()
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        let error = error.into();
        let status = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(Problem::Invalid { field, why }), _) => return Failure::invalid(*field, why),
            (_, Some(assize_judge::Refused::Invalid(why))) => return Failure::invalid("opinion", why),
            (Some(Problem::Missing(_)), _) | (_, Some(assize_judge::Refused::NoCase)) => StatusCode::NOT_FOUND,
            (Some(_), _) | (_, Some(_)) => StatusCode::CONFLICT,
            _ if error.is::<Braked>() => StatusCode::LOCKED,
            _ if error.is::<Queued>() => StatusCode::ACCEPTED,
            _ if error.is::<assize_hand::Refused>() || error.is::<NeedsTouch>() => StatusCode::FORBIDDEN,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let unsigned = error.downcast_ref().map(|NeedsTouch(decision)| decision.clone());
        Failure { unsigned, ..Failure::new(status, format!("{error:#}")) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let message = assize_secrets::mask(&self.message);
        let body = match self.field {
            None => Body { detail: json!(message), field: None },
            // As FastAPI has it, which is what the clients of saalis read.
            Some((part, field)) => {
                let field = assize_secrets::mask(&field).into_owned();
                let step = |step: &str| step.parse::<u64>().map_or_else(|_| json!(step), Value::from);
                let way: Vec<Value> = [part].into_iter().chain(field.split_terminator('.')).map(step).collect();
                let field = Some(if field.is_empty() { part.to_owned() } else { field });
                Body { detail: json!([{"loc": way, "msg": message, "type": "value_error"}]), field }
            }
        };
        (self.status, Json(body)).into_response()
    }
}
