#![allow(clippy::unwrap_used, reason = "the tests' helpers fail by panicking too")]

mod choices;
mod comparison;
mod decisions;
mod holdings;
mod independence;
mod market;
mod returns;
mod rushes;
mod stored;
mod timeline;
mod trades;
mod windows;

#[track_caller]
fn near(actual: impl Into<Option<f64>>, expected: f64) {
    within(actual, expected, 1e-9);
}

#[track_caller]
fn within(actual: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!(
        actual.is_some_and(|actual| (actual - expected).abs() <= tolerance),
        "{actual:?} is not {expected}"
    );
}
