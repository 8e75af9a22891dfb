//! JSON as a model writes it, read without guessing.

use prelaunch_core::ReplyFault;
use serde_json::{Deserializer, Value};

/// The values in a text that holds nothing else.
pub fn values(text: &str) -> Result<Vec<Value>, ReplyFault> {
    let values: Result<Vec<Value>, _> = Deserializer::from_str(text).into_iter().collect();
    let values = values.map_err(|error| fault(&error))?;
    check_fields(&values, text).map(|()| values)
}

/// The object or list that `text` starts with, and its length. After a fault, the length is how far it was read.
pub fn leading(text: &str) -> (usize, Result<Value, ReplyFault>) {
    let mut values = Deserializer::from_str(text).into_iter();
    match values.next() {
        Some(Ok(value)) => (values.byte_offset(), Ok(value)),
        Some(Err(error)) if !error.is_eof() => {
            let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let read = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            (text.floor_char_boundary(read), Err(fault(&error)))
        }
        _ => (text.len(), Err(ReplyFault::CutOff)),
    }
}

/// The parser keeps the last of two fields with one name, which would be a guess. `values` are all those of `text`.
pub fn check_fields(values: &[Value], text: &str) -> Result<(), ReplyFault> {
    let kept: usize = values.iter().map(fields_kept).sum();
    if kept == fields_written(text) { Ok(()) } else { Err(ReplyFault::MalformedArguments) }
}

/// A list's items, or else the value itself.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn fault(error: &serde_json::Error) -> ReplyFault {
    if error.is_eof() { ReplyFault::CutOff } else { ReplyFault::MalformedArguments }
}

fn fields_kept(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(fields_kept).sum::<usize>(),
        Value::Array(items) => items.iter().map(fields_kept).sum(),
        _ => 0,
    }
}

/// In valid JSON, each colon outside a string follows a field's name.
fn fields_written(text: &str) -> usize {
    let unescaped = text.replace("\\\\", "").replace("\\\"", "");
    unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum()
}
