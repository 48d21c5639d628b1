#!/usr/bin/env bash
# Gives every parser RUNS mutated inputs (a million unless given), optimised but with overflow checks and
# debug assertions on, and with memory capped so that a blow-up fails at once. FUZZ_SEED picks other inputs.
#
#     tools/fuzz.sh [RUNS] [NAME]
set -euo pipefail
cd "$(dirname "$0")/.."
test=(cargo test --lib --config profile.dev.package.tracewalk.opt-level=2)
"${test[@]}" --no-run
ulimit -v 4000000
# The fuzzers fill the cores side by side, and starting threads would cost more than a small input does.
RAYON_NUM_THREADS=1 FUZZ_RUNS=${1:-1000000} "${test[@]}" -- "fuzz_${2:-}" --show-output
