# Both must be based on Debian, and the first one's glibc must be no newer than the second's.
ARG RUST_IMAGE=official-rust
ARG HAPROXY_IMAGE=official-haproxy

# The defaults are stages, because Dependabot updates only what a FROM line names.
FROM docker.io/library/rust:1.95-slim-trixie AS official-rust
# The whole version is named, since an engine reuses whatever it once pulled under a series' tag.
FROM docker.io/library/haproxy:3.4.7-trixie AS official-haproxy

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
ARG HAWSER_COMMIT
# Cargo goes by modification times, and COPY keeps them: a changed file can look older than the cache.
RUN --mount=type=cache,id=hawser-registry,target=/usr/local/cargo/registry \
    --mount=type=cache,id=hawser-target,target=/src/target,sharing=locked \
    find crates templates -type f -exec touch {} + \
    && cargo build --release --locked --package hawser \
    && cp target/release/hawser /hawser

# `make dist` and the cluster test replace this stage with a binary from the host: --build-context binary=FOLDER.
FROM scratch AS binary
COPY --from=build /hawser /hawser

FROM ${HAPROXY_IMAGE}
USER root
RUN apt-get update && apt-get install -y --no-install-recommends libcap2-bin && rm -rf /var/lib/apt/lists/*
RUN haproxy -vv | grep -q +LUA || { echo "HAPROXY_IMAGE lacks Lua, which Gateway API needs" >&2; exit 1; }
COPY --from=binary /hawser /usr/local/bin/hawser
# On the host's network, ports below 1024 take a file capability. A file that has one cannot run in
# a container that drops it, so only copies get it.
RUN install -D -t /usr/local/lib/hawser/net-bind /usr/local/bin/hawser "$(command -v haproxy)" \
    && for program in /usr/local/lib/hawser/net-bind/*; do setcap cap_net_bind_service=+ep "$program" || exit; done \
    && hawser --version
COPY LICENSE /usr/share/doc/hawser/

LABEL org.opencontainers.image.title="Hawser" \
    org.opencontainers.image.description="A Kubernetes ingress controller that drives HAProxy" \
    org.opencontainers.image.licenses="Apache-2.0"
# Private keys pass through this folder, and /dev/shm is memory under every runtime.
ENV HAWSER_STATE_DIR=/dev/shm/hawser
# The base image's `haproxy` user, by number so that runAsNonRoot can check it.
USER 99:99
WORKDIR /
EXPOSE 80 443 10254
# The base image asks for SIGUSR1, which would not drain Hawser.
STOPSIGNAL SIGTERM
ENTRYPOINT ["hawser"]
CMD []
