#!/usr/bin/env bash
# Builds for Windows and runs the tests under Wine, and the trace corpus if it lies in ../shared. The build
# and the tests take about half an hour, so this is not in CI. Wine's ETW is stubs and its console takes no escape
# sequences, so it shows nothing of recording or of the explorer's layout.
#
#     tools/wine.sh [setup | test | corpus]...      all three unless given
#
# `setup` needs micromamba, and on Debian: apt-get install gcc-mingw-w64-x86-64-win32 wine wine64
set -euo pipefail
cd "$(dirname "$0")/.."

target=x86_64-pc-windows-gnu
rust=$(rustc --version | cut -d' ' -f2)
tools=${WINE_TOOLS:-$PWD/target/wine}
std=$tools/std-$rust
export WINEPREFIX=$tools/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe='
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="-L $tools/startup"
export INSTA_WORKSPACE_ROOT=Z:${PWD//\//\\}
# The standard library is built from its source, which a stable compiler does only when told this.
export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$std/lib/rustlib/src/rust/library
# All is built to run once, so optimising would cost more than it saves.
export CARGO_PROFILE_DEV_DEBUG=false CARGO_TARGET_DIR=$tools/target
for_windows=(--locked --target "$target" -Zbuild-std --config 'profile.dev.package."*".opt-level=0')

run_setup() {
  mkdir -p "$tools/startup"
  [ -d "$std" ] || micromamba create -qy -p "$std" -c conda-forge --no-deps "rust-src=$rust"
  for name in rsbegin rsend; do
    rustc --target "$target" --emit=obj -o "$tools/startup/$name.o" "$__CARGO_TESTS_ONLY_SRC_ROOT/rtstartup/$name.rs"
  done
  [ -d "$WINEPREFIX" ] || { wineboot -i && wine winecfg -v win10; }
  # Rust takes its random numbers from a DLL that Wine 8 lacks.
  local dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  [ -f "$dll" ] || x86_64-w64-mingw32-gcc -shared -o "$dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
}

run_test() {
  # The first two start 1,400 processes, which is slow in Wine. There a process whose stack overflows
  # hangs, so the third would meet the time limit and not the crash that it expects.
  local skipped=(a_thousand_damaged_pdbs fuzz_pdbs a_name_that_overflows_the_stack)
  cargo test "${for_windows[@]}" --no-fail-fast --tests -- "${skipped[@]/#/--skip=}"
}

run_corpus() {
  [ -f ../shared/check.py ] || { echo "skipped the trace corpus: there is no ../shared"; return; }
  # `cargo build` would build the dependencies again, with other features.
  cargo test "${for_windows[@]}" --no-run --test commands || return
  printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$CARGO_TARGET_DIR/$target/debug/tracewalk.exe" >"$tools/tracewalk"
  chmod +x "$tools/tracewalk"
  read -ra suites < <(sed -n 's/^suites=(\(.*\))$/\1/p' .ci/run)
  python3 -B ../shared/check.py --bin "$tools/tracewalk" "${suites[@]}"
}

[ $# -gt 0 ] || set -- setup test corpus
status=0
for step in "$@"; do
  case $step in
    setup) run_setup ;;
    test | corpus)
      # Without this, Wine would start again for each command.
      wineserver -p60 || true
      "run_$step" || status=1
      ;;
    *) echo "usage: tools/wine.sh [setup | test | corpus]..." >&2 && exit 2 ;;
  esac
done
exit $status
