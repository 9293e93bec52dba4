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
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: |
          registry=ghcr.io/${GITHUB_REPOSITORY,,}
          scripts/release --out dist --image "$registry" --registry "$registry/policies" \
            --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: scripts/check-reproducible target/static/slicegate
      - id: sample
        run: |
          mkdir sample && cp examples/jobset.yaml sample/
          echo "wheel=$(echo dist/*.whl)" >>"$GITHUB_OUTPUT"
      - uses: ./
        with:
          path: sample
          wheel: ${{ steps.sample.outputs.wheel }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  # Only the command line, as a wheel.
  macos:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -t wasm32-unknown-unknown
      - run: cargo build --locked --profile dist --bin slicegate
      - run: scripts/wheel --binary target/dist/slicegate --out dist
      - name: Install the wheel, and plan with it
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          "$RUNNER_TEMP/venv/bin/slicegate" plan examples/jobset.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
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
          name: dist-ubuntu-24.04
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
    needs: [test, archive, macos, e2e]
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
          pattern: dist-*
          merge-multiple: true
          path: ${{ runner.temp }}/dist
      - uses: sigstore/cosign-installer@v4.0.0
        with:
          # Its flags decide the signatures' formats, and the tests run this version.
          cosign-release: v3.0.4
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
            # Kubewarden 1.36 reads only the old format.
            cosign sign --yes --new-bundle-format=false --use-signing-config=false "${pinned#registry://}"
          done
      - name: Push and sign the images that were built, under one tag
        run: |
          version=${GITHUB_REF_NAME#v}
          images=$RUNNER_TEMP/dist/slicegate-$version-image
          skopeo copy --preserve-digests "oci-archive:$images.tar" "docker://$REGISTRY:$version-amd64"
          skopeo copy --preserve-digests "oci-archive:$images-aarch64.tar" "docker://$REGISTRY:$version-arm64"
          docker buildx imagetools create --tag "$REGISTRY:$version" "$REGISTRY:$version"-{amd64,arm64}
          digest=$(skopeo inspect --raw "docker://$REGISTRY:$version" | sha256sum | cut -d' ' -f1)
          cosign sign --yes --recursive "$REGISTRY@sha256:$digest"
          cosign sign --yes --recursive --new-bundle-format=false --use-signing-config=false \
            "$REGISTRY@sha256:$digest"
      - name: Sign the archive and publish the release
        run: |
          cp "$RUNNER_TEMP"/release/deploy/helm/*.tgz "$RUNNER_TEMP/dist/"
          for file in "$RUNNER_TEMP"/dist/*.{tar.gz,tgz,whl}; do
            cosign sign-blob --yes --bundle "$file.bundle" "$file"
          done
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$RUNNER_TEMP"/dist/*

  # PyPI must first be told to trust this workflow. The repository's variable says that it was.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: all
      - run: mkdir dist && mv all/*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
