//! The envelope's `samples`, which are events as those of the phase `P` are.

use std::ops::Range;

use super::entry::{Entry, Key};
use super::json::Scanner;
use super::sink::Sink;
use super::window::Window;
use crate::import::{Input, LoadError};

/// They are read after the events, since a sample usually gives only a tid.
pub(super) fn read(input: &Input, list: Range<u64>, sink: &mut Sink) -> Result<(), LoadError> {
    let (mut window, mut at) = (Window::new(input), list.start + 1);
    while at < list.end {
        let (item, start) = window.attempt(at, |scanner| scanner.peek_item())?;
        if item.is_ok() && start + 1 >= list.end {
            break;
        }
        let (is_sample, end) = window.attempt(start, |scanner| {
            let entry = Entry::parse(&mut Scanner::new(scanner.value(0)?.0)).unwrap_or_default();
            let time = entry[Key::Time].nanos().filter(|_| !entry[Key::StackFrame].is_missing());
            Ok(time.map(|time| sink.add_sample(&entry, time, start)).is_some())
        })?;
        if is_sample != Ok(true) {
            sink.skip_sample(start);
        }
        at = if is_sample.is_ok() { end } else { list.end };
    }
    Ok(())
}
