#!/usr/bin/env bash
# Installs the last commit in both ways that a user would, from git and from the packaged crate, and
# runs each binary on a launch with no source left beside it.
#
# Arguments go to `cargo install`. For a quick run: tools/check_install.sh --debug --target-dir DIR
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TRACEWALK_HOME=$scratch/home

# A clone has only what is committed, so a file that was never added fails here.
git init --quiet "$scratch/source"
git -C "$scratch/source" pull --quiet "$checkout" HEAD
cargo install --locked --git "file://$scratch/source" --root "$scratch/git" "$@"

cargo package --locked --no-verify --manifest-path "$scratch/source/Cargo.toml" --target-dir "$scratch/source/target"
mkdir "$scratch/unpacked"
# With -m the files are new, so a reused target folder cannot pass an old build off as theirs.
tar -xzmf "$scratch"/source/target/package/tracewalk-*.crate -C "$scratch/unpacked" --strip-components 1
cargo install --locked --path "$scratch/unpacked" --root "$scratch/crate" "$@"
rm -rf "$scratch/source" "$scratch/unpacked"

# expect TEXT COMMAND...
expect() {
    local output
    output=$("${@:2}")
    if [[ $output != *"$1"* ]]; then
        echo "error: \`${*:2}\` did not print $1" >&2
        exit 1
    fi
}

for origin in git crate; do
    cd "$scratch/$origin"
    expect launch.etl bin/tracewalk demo -o launch.etl
    expect "Native Bring-up" bin/tracewalk launch.etl
    expect Microsoft-Windows-XAML bin/tracewalk providers launch.etl --region XAML
    expect ParseXaml bin/tracewalk events launch.etl -q "Region Equals XAML"
    expect "<EventProvider " bin/tracewalk profile
    expect ".TH tracewalk" bin/tracewalk man
    echo "ok: installed from $origin"
done
