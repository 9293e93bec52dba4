# shellcheck shell=bash
# Writes container images, with GNU tar and no container engine.

# Moves FILE into the blobs of LAYOUT, and prints the fields that describe it.
oci_blob() {
    local layout=$1 file=$2 type=$3 hex size
    hex=$(sha256sum <"$file" | cut -d' ' -f1)
    size=$(wc -c <"$file")
    mv "$file" "$layout/blobs/sha256/$hex"
    printf '"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%s' \
        "$type" "$hex" "$size"
}

# The same files give the same bytes, whoever packs them and when.
oci_tar() {
    tar --create --format=gnu --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"
}

# Packs FOLDER as a Linux image of one layer into the archive OUT, and prints its
# digest. NAME is HOST/PATH:TAG, CONFIG the JSON of the image's `config`, and ARCH as uname says it.
oci_archive() (
    set -euo pipefail
    shopt -s inherit_errexit
    folder=$1 name=$2 config=$3 out=$4
    [[ ${5-} == aarch64 ]] && arch=arm64 || arch=amd64
    layout=$(mktemp -d)
    trap 'rm -rf "$layout"' EXIT
    mkdir -p "$layout/blobs/sha256"
    part=$layout/part

    oci_tar -C "$folder" . >"$part"
    unpacked=$(sha256sum <"$part" | cut -d' ' -f1)
    gzip --no-name "$part"
    layer=$(oci_blob "$layout" "$part.gz" layer.v1.tar+gzip)
    printf '{"architecture":"%s","os":"linux","config":%s,"rootfs":%s}' \
        "$arch" "$config" "{\"type\":\"layers\",\"diff_ids\":[\"sha256:$unpacked\"]}" >"$part"
    config=$(oci_blob "$layout" "$part" config.v1+json)
    printf '{"schemaVersion":2,"mediaType":"%s","config":{%s},"layers":[{%s}]}' \
        application/vnd.oci.image.manifest.v1+json "$config" "$layer" >"$part"
    manifest=$(oci_blob "$layout" "$part" manifest.v1+json)

    hex() { grep -oE '[0-9a-f]{64}' <<<"$1"; }
    echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"
    printf '{"schemaVersion":2,"manifests":[{%s,"annotations":{"%s":"%s","%s":"%s"}}]}' "$manifest" \
        io.containerd.image.name "$name" org.opencontainers.image.ref.name "${name##*:}" \
        >"$layout/index.json"
    # `docker load` reads this one.
    printf '[{"Config":"blobs/sha256/%s","RepoTags":["%s"],"Layers":["blobs/sha256/%s"]}]' \
        "$(hex "$config")" "$name" "$(hex "$layer")" >"$layout/manifest.json"
    oci_tar --mode=u=rwX,go=rX -C "$layout" blobs index.json manifest.json oci-layout >"$out"
    echo "sha256:$(hex "$manifest")"
)
