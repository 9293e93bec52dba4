name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  # A module's bytes depend on the compiler, so releases name theirs.
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: |
          registry=ghcr.io/${GITHUB_REPOSITORY,,}
          scripts/release --out dist --image "$registry" --registry "$registry/policies" \
            --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: scripts/check-reproducible target/static/slicegate
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  e2e:
    needs: archive
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: helm/kind-action@v1
        with:
          cluster_name: e2e
      - name: Run the image that a release would publish
        run: |
          archive=$(echo dist/slicegate-*-image.tar)
          version=${archive#dist/slicegate-}
          kind load image-archive "$archive" --name e2e
          scripts/e2e --kubeconfig ~/.kube/config --image "slicegate:${version%-image.tar}"

  publish:
    if: github.ref_type == 'tag'
    needs: [test, archive, e2e]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
      # For cosign, which signs with this workflow's identity and needs no key.
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: ${{ runner.temp }}/dist
      - uses: sigstore/cosign-installer@v3
      - name: Unpack the archive, whose version must be the tag's
        run: |
          mkdir "$RUNNER_TEMP/release"
          tar -xzf "$RUNNER_TEMP/dist/slicegate-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz" \
            --strip-components 1 -C "$RUNNER_TEMP/release"
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Push and sign the modules
        working-directory: ${{ runner.temp }}/release
        run: |
          for module in modules/*.wasm; do
            name=$(basename "$module" .wasm)
            pinned=$(bin/slicegate push "$module" "$REGISTRY/policies/$name:$GITHUB_REF_NAME")
            cosign sign --yes "${pinned#registry://}"
          done
      - name: Push and sign the image that was tested
        run: |
          version=${GITHUB_REF_NAME#v}
          skopeo copy --preserve-digests --digestfile "$RUNNER_TEMP/digest" \
            "oci-archive:$RUNNER_TEMP/dist/slicegate-$version-image.tar" "docker://$REGISTRY:$version"
          cosign sign --yes "$REGISTRY@$(cat "$RUNNER_TEMP/digest")"
      - name: Sign the archive and publish the release
        run: |
          cp "$RUNNER_TEMP"/release/deploy/helm/*.tgz "$RUNNER_TEMP/dist/"
          for file in "$RUNNER_TEMP"/dist/*.{tar.gz,tgz}; do
            cosign sign-blob --yes --bundle "$file.bundle" "$file"
          done
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$RUNNER_TEMP"/dist/*
