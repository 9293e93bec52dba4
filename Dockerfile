# For those who build with a container engine. Releases use scripts/image, which needs none.
# This file has never been built.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p slicegate -p slicegate-provisioner -p slicegate-task-groups
RUN target/release/slicegate precompile --output target/release/slicegate
RUN cargo run --quiet --locked -p xtask notices >THIRD-PARTY-LICENSES.txt

# glibc and root certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build \
    /src/target/release/slicegate \
    /src/target/release/slicegate-provisioner \
    /src/target/release/slicegate-task-groups \
    /usr/local/bin/
COPY --from=build /src/LICENSE /src/THIRD-PARTY-LICENSES.txt /usr/share/doc/slicegate/
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["slicegate"]
CMD ["serve"]
