//! The overview as text.

use std::io::{self, Write};

use super::bars::Charset;
use crate::analysis::overview::{Overview, headline};
use crate::support::text::{self, printable};
use crate::trace::Trace;

const WIDEST_NAME: usize = 100;

pub(crate) fn write(
    file: &str,
    trace: &Trace,
    overview: &Overview,
    charset: Charset,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{}", printable(&format!("{file}: {}", headline(trace))))?;
    for section in &overview.sections {
        writeln!(out, "\n{}", section.heading(section.rows.len()))?;
        let name = |name| text::ellipsize(&printable(name), WIDEST_NAME, charset.ellipsis()).into_owned();
        let names: Vec<String> = section.rows.iter().map(|row| name(&row.name)).collect();
        let widest = names.iter().map(|name| text::width(name)).max().unwrap_or(0);
        for (row, name) in section.rows.iter().zip(&names) {
            let (figure, share, padding) =
                (section.unit.show(row.value), row.share(), widest - text::width(name));
            let line = format!("{figure:>12}{share:>6}  {name}{:padding$}  {}", "", printable(&row.detail));
            writeln!(out, "{}", line.trim_end())?;
        }
    }
    Ok(())
}
