//! Loads the files that lie inside a file of another format, such as ftrace text in Chrome JSON, so that
//! neither format need know the other. Each becomes a further part, on the clock of the part around it.

use super::foreign::looks_like;
use super::registry;
use crate::import::{Embedded, HEAD_LEN, Imported, Input, LoadError, Loader, Request, TraceFile};
use crate::trace::WarningKind;

/// A systrace page can hold JSON that holds ftrace text.
const MAX_DEPTH: usize = 2;

/// Puts after each part those that it holds. `depth` counts the files around `parts`.
pub(super) fn load_within(
    parts: Vec<Imported>,
    depth: usize,
    request: &Request<'_>,
) -> Result<Vec<Imported>, LoadError> {
    let mut all = Vec::new();
    for mut part in parts {
        let (files, outer) = (std::mem::take(&mut part.embedded), all.len());
        all.push(part);
        for Embedded { name, input } in files {
            match load(input, depth + 1, request) {
                Ok(parts) => all.extend(parts.into_iter().map(|part| Imported {
                    name: if part.name.is_empty() { name.clone() } else { format!("{name}, {}", part.name) },
                    is_embedded: true,
                    ..part
                })),
                Err(LoadError::Unreadable(why)) => {
                    all[outer].tables.diagnostics.report(WarningKind::SystemTraceNotRead, 1, 0, move |_| {
                        format!("{name} is not read, so its events are missing: {why}")
                    });
                }
                Err(error) => return Err(error),
            }
        }
    }
    Ok(all)
}

fn load(input: Input, depth: usize, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    if depth > MAX_DEPTH {
        return Err(LoadError::Unreadable(format!(
            "it lies inside more than the limit of {MAX_DEPTH} other files"
        )));
    }
    let head = input.head(HEAD_LEN)?;
    let Some(&Loader::File(load)) = registry::format_of(&head).map(|format| &format.loader) else {
        return Err(LoadError::Unreadable(looks_like(&head).to_owned()));
    };
    load_within(load(TraceFile { name: String::new(), path: None, input }, request)?, depth, request)
}
