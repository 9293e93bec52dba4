# shellcheck shell=bash
# What the end-to-end scripts share.

e2e=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=../../scripts/lib/common.sh
source "$e2e/../../scripts/lib/common.sh"
started=${SLICEGATE_E2E_STARTED:-$EPOCHSECONDS}
export SLICEGATE_E2E_STARTED=$started

say() {
    printf '%4d s  %s\n' $((EPOCHSECONDS - started)) "$*"
}

fail() {
    say "FAILED: $*" >&2
    exit 1
}

# Repeats a command until it succeeds. An emulated node on a busy machine is slow.
eventually() {
    local what=$1 deadline=$((EPOCHSECONDS + 600)) output
    shift
    until output=$("$@" 2>&1); do
        ((EPOCHSECONDS < deadline)) || fail "gave up waiting until $what: $output"
        sleep 2
    done
}
