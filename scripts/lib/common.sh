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
    local triple
    triple=$(uname -m)-unknown-linux-musl
    [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
        die "it runs what it builds, so it needs Linux on x86-64 or arm64"
    "$root/scripts/install-target" wasm32-unknown-unknown "$triple" >&2 &&
        "$root/scripts/install-tools" --only musl-gcc >&2 &&
        cargo build --manifest-path "$root/Cargo.toml" --profile dist --locked --target "$triple" \
            "${@/#/--bin=}" &&
        echo "$target/$triple/dist"
}

# x86_64 or aarch64: what a program was built for, by the machine in its ELF header.
arch_of() {
    case $(od -An -tx1 -j18 -N2 "$1" | tr -d ' ') in
        b700) echo aarch64 ;;
        3e00) echo x86_64 ;;
        *) uname -m ;;
    esac
}

# Runs a program, under QEMU if it was built for the other architecture.
execute() {
    local arch
    arch=$(arch_of "$1")
    if [[ $arch == "$(uname -m)" ]]; then "$@"; else "qemu-$arch" "$@"; fi
}

# The file of the image for a version and an architecture.
image_file() {
    if [[ $2 == x86_64 ]]; then echo "slicegate-$1-image.tar"; else echo "slicegate-$1-image-$2.tar"; fi
}

# The version of the three binaries in a folder.
version_in() {
    local program
    for program in "${programs[@]}"; do
        [[ -x $1/$program ]] || die "$1 has no $program"
    done
    execute "$1/slicegate" --version | cut -d' ' -f2
}
