//! One operation of the API: its place, its types, and who may use it.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, PathRejection};
use axum::extract::{Path, RawQuery, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::input;
use crate::server::Site;
use crate::{Core, Failure, blocking, guard};

/// It gets the `{id}` of its path, which is empty where there is none.
type Handler<I, O> = fn(&Core, &str, I) -> Result<O, Failure>;
type Erased = dyn Fn(&Core, &str, &[u8]) -> Result<Value, Failure> + Send + Sync;

pub(super) struct Operation {
    pub is_post: bool,
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether the token for agents is refused.
    pub is_for_person: bool,
    /// Of the body of a POST, or of the query of a GET.
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    run: Arc<Erased>,
}

impl Operation {
    pub fn get<I: DeserializeOwned + JsonSchema + 'static, O: Serialize + JsonSchema + 'static>(
        path: &'static str,
        name: &'static str,
        summary: &'static str,
        handler: Handler<I, O>,
    ) -> Operation {
        let run: Arc<Erased> = Arc::new(move |core, id, query| {
            let answer = input::query(query).and_then(|query| handler(core, id, query)).map_err(Failure::in_query)?;
            Ok(serde_json::to_value(answer)?)
        });
        let (input, output) = (I::json_schema, SchemaGenerator::subschema_for::<O>);
        Operation { is_post: false, path, name, summary, is_for_person: false, input, output, run }
    }

    pub fn post<I: DeserializeOwned + JsonSchema + 'static, O: Serialize + JsonSchema + 'static>(
        path: &'static str,
        name: &'static str,
        summary: &'static str,
        handler: Handler<I, O>,
    ) -> Operation {
        let run: Arc<Erased> =
            Arc::new(move |core, id, body| Ok(serde_json::to_value(handler(core, id, input::body(body)?)?)?));
        let (input, output) = (SchemaGenerator::subschema_for::<I>, SchemaGenerator::subschema_for::<O>);
        Operation { is_post: true, path, name, summary, is_for_person: false, input, output, run }
    }

    pub fn for_person(self) -> Operation {
        Operation { is_for_person: true, ..self }
    }

    pub fn route(self, site: &Arc<Site>) -> MethodRouter<Arc<Site>> {
        let Operation { is_post, run, .. } = self;
        let handler = async move |State(site): State<Arc<Site>>,
                                  path: Result<Path<Vec<String>>, PathRejection>,
                                  RawQuery(query): RawQuery,
                                  body: Result<Bytes, BytesRejection>| {
            let id = path.map_err(|_| Failure::not_found("the id in the path is not text"))?.0.concat();
            let input = if is_post { input::received(body)? } else { query.unwrap_or_default().into() };
            blocking(move || run(&site.core, &id, &input)).await.map(Json)
        };
        let route = on(if is_post { MethodFilter::POST } else { MethodFilter::GET }, handler);
        match self.is_for_person {
            true => route.route_layer(from_fn_with_state(site.clone(), guard::person)),
            false => route.route_layer(from_fn_with_state(site.clone(), guard::agent_or_person)),
        }
    }
}
