//! Fetches PDBs from a symbol server with the system's `curl`, which knows the user's proxies and
//! certificates. Every HTTP client for Rust with TLS needs a C compiler.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::id::PdbId;
use super::location::Location;
use super::pdb::MAX_PDB_BYTES;
use super::worker::Worker;
use crate::support::files::{self, Output};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const CURL_OPTIONS: &str = "--fail --silent --show-error --globoff --location --proto =http,https \
    --proto-redir =http,https --connect-timeout 30 --speed-limit 1 --speed-time 60";
/// curl's exit statuses for a URL that it cannot use, a proxy or host that is unknown or refuses, a
/// timeout, and a failure of TLS.
const UNREACHABLE: [i32; 8] = [1, 3, 5, 6, 7, 28, 35, 60];

/// The URL of a symbol server, with no slash at its end.
#[derive(Clone, Debug)]
pub(crate) struct Server(String);

impl FromStr for Server {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let url = url.trim().trim_end_matches('/');
        match url.split_once("://").map(|(scheme, _)| scheme.to_lowercase()).as_deref() {
            Some("http" | "https") if !url.contains(['?', '#']) => Ok(Self(url.to_owned())),
            _ => Err("expected a URL that begins with https:// or http://, and has no ? or #"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DownloadError {
    /// Others may still succeed.
    #[error("{0}")]
    ThisFile(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("cannot run curl: {0}")]
    NoCurl(io::Error),
    #[error("cannot write to the symbol store: {0}")]
    Store(#[from] io::Error),
}

impl Server {
    /// Puts the PDB into `store`, if what the server sends is that PDB, whole. `watch` may wrap the
    /// body, to count its bytes.
    pub(super) fn download(
        &self,
        id: &PdbId,
        store: &Path,
        worker: &Worker,
        watch: impl FnOnce(Box<dyn Read>) -> Box<dyn Read>,
    ) -> Result<(), DownloadError> {
        let [name, key, _] = id.store_path();
        let folder = store.join(name).join(key);
        fs::create_dir_all(&folder)?;
        let outcome = self.fetch(id, &folder.join(name), worker, watch);
        if outcome.is_err() {
            // This fails, as it should, for a folder that holds anything.
            let _ = fs::remove_dir(&folder).and_then(|()| fs::remove_dir(store.join(name)));
        }
        outcome
    }

    fn fetch(
        &self,
        id: &PdbId,
        path: &Path,
        worker: &Worker,
        watch: impl FnOnce(Box<dyn Read>) -> Box<dyn Read>,
    ) -> Result<(), DownloadError> {
        let steps = id.store_path().map(|step| utf8_percent_encode(step, RESERVED).to_string());
        let mut output = Output::create(path)?;
        // The trace's text reaches curl only at the end of the URL, and curl writes no file itself.
        let mut command = Command::new("curl");
        command.args(CURL_OPTIONS.split(' ')).arg("--url").arg(format!("{}/{}", self.0, steps.join("/")));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(test)]
        command.env("no_proxy", "127.0.0.1");
        let mut curl = command.spawn().map_err(DownloadError::NoCurl)?;
        let body = curl.stdout.take().map(|body| watch(Box::new(body)).take(MAX_PDB_BYTES + 1));
        let copied = body.map_or(Ok(0), |mut body| io::copy(&mut body, output.writer.get_mut()));
        let ended = curl.wait_with_output().map_err(DownloadError::NoCurl)?;
        let copied = copied?;
        if !ended.status.success() && copied <= MAX_PDB_BYTES {
            let said = String::from_utf8_lossy(&ended.stderr);
            let said = said.lines().next().map_or_else(|| format!("curl: {}", ended.status), str::to_owned);
            let is_unreachable = ended.status.code().is_some_and(|code| UNREACHABLE.contains(&code));
            return Err(if is_unreachable {
                DownloadError::Unreachable(said)
            } else {
                DownloadError::ThisFile(said)
            });
        }
        let received = output.temporary_path().and_then(Location::of_file);
        let received =
            received.ok_or_else(|| io::Error::other(format!("{} is not a file", path.display())))?;
        if let Err(refusal) = worker.look_up(&received, id.key(), &[]) {
            return Err(DownloadError::ThisFile(format!("what the server sent {refusal}")));
        }
        Ok(files::finish_together(vec![output])?)
    }
}
