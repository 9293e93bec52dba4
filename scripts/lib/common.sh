# shellcheck shell=bash
# What the scripts that build and test a release share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
tools=${SLICEGATE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slicegate/tools}
PATH=$tools/bin:$PATH
programs=(slicegate slicegate-provisioner slicegate-task-groups)
# shellcheck disable=SC2034 # For the scripts that source this.
readonly root target tools programs

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Sets a variable for each `--name VALUE` in the arguments. The first lists the names.
read_options() {
    local names=" $1 "
    shift
    while (($#)); do
        case $1 in -h | --help) usage && exit ;; esac
        [[ $1 == --* && $names == *" ${1#--} "* ]] || die "$1 is not an option; see --help"
        [[ -n ${2-} ]] || die "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift 2
    done
}

# SLICEGATE_XTASK names one that is built already.
xtask() {
    if [[ -n ${SLICEGATE_XTASK-} ]]; then
        "$SLICEGATE_XTASK" --root "$root" "$@"
    else
        cargo run --quiet --locked --manifest-path "$root/Cargo.toml" --bin xtask -- "$@"
    fi
}

# Builds these binaries as they ship, linked statically, and prints their folder.
build_static() {
    local triple=x86_64-unknown-linux-musl
    [[ $(uname -sm) == "Linux x86_64" ]] || die "it runs what it builds, so it needs Linux on x86-64"
    "$root/scripts/install-target" wasm32-unknown-unknown $triple >&2 &&
        "$root/scripts/install-tools" --only musl-gcc >&2 &&
        cargo build --manifest-path "$root/Cargo.toml" --profile dist --locked --target $triple \
            "${@/#/--bin=}" &&
        echo "$target/$triple/dist"
}

# The version of the three binaries in a folder.
version_in() {
    local program
    for program in "${programs[@]}"; do
        [[ -x $1/$program ]] || die "$1 has no $program"
    done
    "$1/slicegate" --version | cut -d' ' -f2
}
