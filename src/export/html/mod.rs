//! One HTML file with a timeline, for someone who has only a browser. It loads nothing, and its
//! policy forbids it to. Trace text is only ever in a JSON block, with every `<` escaped.

mod page;

use std::io::{self, Write};

use self::page::Page;
use super::excerpt::Excerpt;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(include_str!("model.js"), include_str!("draw.js"), include_str!("input.js"));

/// Gives a sentence for each limit that left something out. The page shows them too.
pub(crate) fn write(
    excerpt: &Excerpt<'_>,
    heading: Heading<'_>,
    out: &mut dyn Write,
) -> io::Result<Vec<String>> {
    let page = Page::new(excerpt, heading, page::LIMITS);
    let shell = TEMPLATE.replace("/* STYLE */", STYLE).replace("/* SCRIPT */", SCRIPT);
    let (before, after) = shell.split_once("/* DATA */").unwrap_or((&shell, ""));
    out.write_all(before.as_bytes())?;
    out.write_all(serde_json::to_string(&page)?.replace('<', "\\u003c").as_bytes())?;
    out.write_all(after.as_bytes())?;
    Ok(page.omissions)
}

#[derive(Clone, Copy)]
pub(crate) struct Heading<'a> {
    pub(crate) name: &'a str,
    /// The query and process that filtered the trace, if any did.
    pub(crate) narrowed_by: &'a str,
}
