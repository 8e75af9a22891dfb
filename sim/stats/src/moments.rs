//! Means and standard deviations.

/// `None` without values.
pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = values.peekable();
    // Taken around the first value, so that equal values give exactly that value.
    let first = *values.peek()?;
    Some(first + weighted_mean(values.map(|value| (value - first, 1.0))))
}

/// Of values with their counts, and 0 for none.
pub fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, total) =
        values.fold((0.0, 0.0), |(sum, total), (value, count)| (sum + value * count, total + count));
    if total > 0.0 { sum / total } else { 0.0 }
}

/// Of a sample. `None` with fewer than two values.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    Some((squares / (values.len() as f64 - 1.0)).sqrt())
}
