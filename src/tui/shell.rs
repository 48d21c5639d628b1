//! Quotes a command for the shell that it will be pasted into.

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub(super) enum Shell {
    Posix,
    PowerShell,
    Cmd,
}

/// What PowerShell reads as a double quote, and as a single one.
const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

impl Shell {
    pub(super) fn of_user() -> Self {
        let is_set = |name| std::env::var_os(name).is_some();
        // Git Bash sets the first, and cmd the second. Tests expect the same text on every system.
        if !cfg!(windows) || cfg!(test) || is_set("MSYSTEM") {
            Self::Posix
        } else if is_set("PROMPT") {
            Self::Cmd
        } else {
            Self::PowerShell
        }
    }

    /// `words` are printable, and the first is the program.
    pub(super) fn join(self, words: &[String]) -> String {
        let any_has = |signs: &[char]| words.iter().any(|word| word.contains(signs));
        let mut quoted: Vec<String> = words.iter().map(|word| self.quote(word)).collect();
        // Windows PowerShell 5 drops the quotes inside an argument. After `--%` every version passes the
        // rest of the line on as it is, but for `%NAME%`.
        if self == Self::PowerShell && any_has(&['"']) && !any_has(&['%']) && !any_has(&DOUBLE_QUOTES[1..]) {
            quoted = words.iter().map(|word| Self::Cmd.quote(word)).collect();
            quoted.insert(1, "--%".to_owned());
        }
        quoted.join(" ")
    }

    fn quote(self, word: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || r"_-./\:".contains(c);
        // PowerShell splits `-q.x` in two.
        let is_bare = !word.is_empty()
            && word.chars().all(is_plain)
            && !(word.starts_with('-') && word.contains(['.', ':']));
        let is_active = |c: char| "$`%".contains(c) || DOUBLE_QUOTES.contains(&c);
        match self {
            Self::Posix => shlex::try_quote(word).map(String::from).unwrap_or_default(),
            _ if is_bare => word.to_owned(),
            Self::PowerShell if word.contains(is_active) || word.ends_with('\\') => {
                let doubled = word.chars().flat_map(|c| [Some(c), SINGLE_QUOTES.contains(&c).then_some(c)]);
                format!("'{}'", doubled.flatten().collect::<String>())
            }
            // cmd expands `%NAME%` even in quotes, and obeys `^` only outside them.
            _ => word.split('%').map(in_double_quotes).collect::<Vec<_>>().join("^%"),
        }
    }
}

/// As a Windows program splits its command line: backslashes are special only before a quote.
fn in_double_quotes(text: &str) -> String {
    let with_backslashes_doubled = |part: &str| [part, &part[part.trim_end_matches('\\').len()..]].concat();
    format!("\"{}\"", text.split('"').map(with_backslashes_doubled).collect::<Vec<_>>().join("\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_windows_shell_gets_its_own_quoting() {
        for (word, cmd, power_shell) in [
            (r"C:\traces\a.etl", r"C:\traces\a.etl", r"C:\traces\a.etl"),
            ("Time > 2ms & it's", r#""Time > 2ms & it's""#, r#""Time > 2ms & it's""#),
            ("-q=a.b", r#""-q=a.b""#, r#""-q=a.b""#),
            (r"C:\my traces\", r#""C:\my traces\\""#, r"'C:\my traces\'"),
            ("$(reboot) it's ’", r#""$(reboot) it's ’""#, "'$(reboot) it''s ’’'"),
            ("%PATH%", r#"""^%"PATH"^%"""#, "'%PATH%'"),
            (r#"Region = "a & b\""#, r#""Region = ""a & b\\""""#, r#"--% "Region = ""a & b\\""""#),
            (r#""5%""#, r#""""5"^%"""""#, r#"'"5%"'"#),
        ] {
            let joined = |shell: Shell| shell.join(&["tracewalk".to_owned(), word.to_owned()]);
            assert_eq!(joined(Shell::Cmd), format!("tracewalk {cmd}"));
            assert_eq!(joined(Shell::PowerShell), format!("tracewalk {power_shell}"));
        }
    }
}
