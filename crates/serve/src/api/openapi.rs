//! The OpenAPI document, from the operations' own types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::operation::Operation;
use crate::failure;

const ERRORS: [(&str, &str); 8] = [
    ("401", "The token is missing or wrong"),
    ("403", "The Host or Origin is foreign, or only a person may do this"),
    ("404", "Nothing has that id"),
    ("409", "It cannot be done as things stand"),
    ("413", "The body has over 1 MiB"),
    ("414", "The URL has over 4 KiB"),
    ("422", "A field is wrong"),
    ("423", "The brake is pulled"),
];
const OPEN: [(&str, &str); 3] = [
    ("/healthz", "Whether the server runs"),
    ("/readyz", "Whether the home can be used"),
    ("/metrics", "Metrics for Prometheus"),
];

pub(super) fn document(operations: &[Operation]) -> Value {
    let mut types =
        SchemaSettings::draft2020_12().with(|own| own.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for operation in operations {
        paths[operation.path][if operation.is_post { "post" } else { "get" }] = describe(operation, &mut types);
    }
    for (path, summary) in OPEN {
        let responses = json!({"200": {"description": "It is well"}, "503": {"description": "It is not"}});
        paths[path]["get"] =
            json!({"operationId": path[1..], "summary": summary, "security": [], "responses": responses});
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "assize", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": types.take_definitions(true),
        },
    })
}

fn describe(operation: &Operation, types: &mut SchemaGenerator) -> Value {
    let content = |schema| json!({"application/json": {"schema": schema}});
    let (input, error) = ((operation.input)(types), content(types.subschema_for::<failure::Body>()));
    let mut responses = json!({"200": {"description": "Done", "content": content((operation.output)(types))}});
    let queued = operation.is_for_person.then_some(("202", "Not done yet: it waits for a touch of the person's key"));
    for (status, description) in queued.into_iter().chain(ERRORS) {
        responses[status] = json!({"description": description, "content": error});
    }
    let id = json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}});
    let mut parameters = Vec::from_iter(operation.path.contains("{id}").then_some(id));
    let mut described = json!({"operationId": operation.name, "summary": operation.summary, "responses": responses});
    if operation.is_post {
        described["requestBody"] = json!({"required": true, "content": content(input)});
    } else {
        let fields = input.get("properties").and_then(Value::as_object).into_iter().flatten();
        parameters
            .extend(fields.map(|(name, schema)| json!({"name": name, "in": "query", "schema": not_null(schema)})));
    }
    if operation.is_for_person {
        described["description"] = "The token for agents is refused.".into();
    }
    described["parameters"] = parameters.into();
    described
}

/// A query leaves a field out, and cannot say null.
fn not_null(schema: &Value) -> Value {
    let mut schema = schema.clone();
    for (choices, null) in [("type", json!("null")), ("anyOf", json!({"type": "null"})), ("enum", Value::Null)] {
        schema
            .get_mut(choices)
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain(|one| *one != null));
    }
    schema.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    schema
}
