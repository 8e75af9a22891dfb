//! Charts, as data for the templates.
//!
//! Every position is a percentage of the drawing area. Shapes then stretch with the page while text and dots keep
//! their size, so that one SVG serves a phone and a desktop. Colours are classes, which the style sheet fills in.

mod axis;
mod intervals;

use std::fmt::Write;

use serde::Serialize;

pub use axis::Axis;
pub use intervals::{IntervalRow, Intervals};

/// A pin's width and a little more, on the narrowest phone.
const PIN_GAP: f64 = 12.0;

#[derive(Serialize)]
pub struct Plot {
    title: String,
    caption: String,
    x: Axis,
    y: Axis,
    shapes: Vec<Shape>,
    dots: Vec<Dot>,
    marks: Vec<Mark>,
    /// In rows over the drawing, the nearest first.
    lanes: Vec<Vec<Pin>>,
}

/// One of a few series. Each has its own colour, and its own pattern of dashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ink {
    Blue,
    Orange,
    Green,
    Purple,
    Grey,
}

impl Ink {
    pub const SERIES: [Self; 5] = [Self::Blue, Self::Orange, Self::Green, Self::Purple, Self::Grey];
}

/// One entry of a legend.
#[derive(Serialize)]
#[serde(tag = "form", rename_all = "snake_case")]
pub enum Key {
    Line {
        ink: Ink,
        text: String,
    },
    Fill {
        ink: Ink,
        text: &'static str,
    },
    Mark {
        sign: &'static str,
        text: &'static str,
    },
    /// A mark that has a link.
    Pin {
        sign: &'static str,
        text: &'static str,
    },
}

#[derive(Serialize)]
struct Shape {
    form: Form,
    ink: Ink,
    path: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Line,
    /// A line that is always thin and solid.
    Hair,
    Fill,
    /// A pale fill.
    Band,
}

#[derive(Serialize)]
struct Dot {
    x: f64,
    y: f64,
    ink: Ink,
    hint: String,
}

/// A moment, drawn as a vertical line.
#[derive(Serialize)]
struct Mark {
    x: f64,
    sign: String,
    hint: String,
}

/// A moment with a button, which leads to its samples.
#[derive(Clone, Serialize)]
pub struct Pin {
    pub x: f64,
    pub sign: String,
    pub hint: String,
    pub link: String,
}

impl Plot {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        let (shapes, dots, marks, lanes) = Default::default();
        Self { title: title.into(), caption: String::new(), x, y, shapes, dots, marks, lanes }
    }

    pub fn captioned(self, caption: String) -> Self {
        Self { caption, ..self }
    }

    /// A point with no value leaves a gap.
    pub fn line(&mut self, ink: Ink, points: impl IntoIterator<Item = (f64, Option<f64>)>) {
        self.stroke(Form::Line, ink, points);
    }

    /// Over categories, with a hint for each value.
    pub fn dotted_line(&mut self, values: impl Iterator<Item = Option<(f64, String)>>) {
        let points: Vec<_> = (0..).map(f64::from).zip(values).collect();
        self.line(Ink::Blue, points.iter().map(|(at, point)| (*at, point.as_ref().map(|point| point.0))));
        for (at, (value, hint)) in points.into_iter().filter_map(|(at, point)| Some((at, point?))) {
            self.dot(Ink::Blue, at, value, hint);
        }
    }

    pub fn hair(&mut self, ink: Ink, points: [(f64, f64); 2]) {
        self.stroke(Form::Hair, ink, points.map(|(x, y)| (x, Some(y))));
    }

    /// Each bar spans its two x values, from zero to its height.
    pub fn bars(&mut self, ink: Ink, bars: impl IntoIterator<Item = ([f64; 2], f64)>) {
        let bars = bars.into_iter().filter(|(_, height)| *height != 0.0);
        self.boxes(Form::Fill, ink, bars.map(|(x, height)| (x, [0.0, height])));
    }

    pub fn band(&mut self, ink: Ink, boxes: impl IntoIterator<Item = ([f64; 2], [f64; 2])>) {
        self.boxes(Form::Band, ink, boxes);
    }

    pub fn dot(&mut self, ink: Ink, x: f64, y: f64, hint: String) {
        self.dots.push(Dot { x: self.x.place(x), y: self.down(y), ink, hint });
    }

    pub fn mark(&mut self, x: f64, sign: impl ToString, hint: String) {
        self.marks.push(Mark { x: self.x.place(x), sign: sign.to_string(), hint });
    }

    /// It goes in the first lane where a finger would not touch another.
    pub fn pin(&mut self, pin: Pin) {
        let pin = Pin { x: self.x.place(pin.x), ..pin };
        match self.lanes.iter_mut().find(|lane| lane.iter().all(|other| (other.x - pin.x).abs() >= PIN_GAP)) {
            Some(lane) => lane.push(pin),
            None => self.lanes.push(vec![pin]),
        }
    }

    fn stroke(&mut self, form: Form, ink: Ink, points: impl IntoIterator<Item = (f64, Option<f64>)>) {
        let (mut path, mut drawing) = (String::new(), false);
        for (x, y) in points {
            if let Some(y) = y {
                _ = write!(path, "{}{} {}", if drawing { 'L' } else { 'M' }, self.x.place(x), self.down(y));
            }
            drawing = y.is_some();
        }
        self.shapes.extend((!path.is_empty()).then_some(Shape { form, ink, path }));
    }

    fn boxes(&mut self, form: Form, ink: Ink, boxes: impl IntoIterator<Item = ([f64; 2], [f64; 2])>) {
        let mut path = String::new();
        for (x, y) in boxes {
            let ([left, right], [foot, head]) = (x.map(|x| self.x.place(x)), y.map(|y| self.down(y)));
            _ = write!(path, "M{left} {foot}V{head}H{right}V{foot}z");
        }
        self.shapes.extend((!path.is_empty()).then_some(Shape { form, ink, path }));
    }

    /// SVG counts from the top.
    fn down(&self, y: f64) -> f64 {
        axis::hundredths(100.0 - self.y.place(y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use prelaunch_words::figures::Unit;

    #[test]
    fn pins_that_would_touch_go_in_other_lanes() {
        let axis = || Axis::around("", Unit::Plain, [0.0, 100.0]);
        let mut plot = Plot::new("", axis(), axis());
        for x in [50.0, 51.0, 80.0, 45.0, 79.0] {
            plot.pin(Pin { x, sign: String::new(), hint: String::new(), link: String::new() });
        }
        let lanes =
            Vec::from_iter(plot.lanes.iter().map(|lane| Vec::from_iter(lane.iter().map(|pin| pin.x))));
        assert_eq!(lanes, [vec![50.0, 80.0], vec![51.0, 79.0], vec![45.0]]);
    }

    #[test]
    fn a_missing_value_is_a_gap_and_higher_is_up() {
        let axis = || Axis::around("", Unit::Plain, [0.0, 4.0]);
        let mut plot = Plot::new("", axis(), axis());
        plot.line(Ink::Blue, [(0.0, Some(0.0)), (1.0, Some(1.0)), (2.0, None), (3.0, Some(4.0))]);
        plot.bars(Ink::Blue, [([0.0, 1.0], 3.0), ([1.0, 2.0], 0.0)]);
        assert_eq!(plot.shapes[0].path, "M0 100L25 75M75 0");
        assert_eq!(plot.shapes[1].path, "M0 100V25H25V100z");
    }
}
