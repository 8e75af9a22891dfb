//! From a page to one file of HTML.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use crate::page::Page;

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("../templates/page.html")),
    ("blocks.html", include_str!("../templates/blocks.html")),
    ("charts.html", include_str!("../templates/charts.html")),
    ("style.css", include_str!("../templates/style.css")),
];

pub fn render(page: &Page) -> String {
    let html = fill(page).unwrap_or_else(|error| panic!("the report's own templates failed: {error:#}"));
    escape_controls(&html)
}

fn fill(page: &Page) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.get_template("page.html")?.render(Serde(page))
}

/// Spells out the characters that would hide, or make a line read in another order than it was written.
fn escape_controls(html: &str) -> String {
    let mut shown = String::with_capacity(html.len());
    for c in html.chars() {
        match c {
            '\n' | '\r' | '\t' | ' '..='~' => shown.push(c),
            ..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(c.escape_unicode())
            }
            _ => shown.push(c),
        }
    }
    shown
}
