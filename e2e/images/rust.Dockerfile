# Stands in for the official slim Rust image, with this machine's toolchain and trusted roots.
FROM localhost/debian
RUN apt-get -qq update && apt-get -qq install --no-install-recommends gcc libc6-dev >/dev/null
COPY --from=toolchain bin /usr/local/bin
COPY --from=toolchain lib /usr/local/lib
COPY --from=roots ca-certificates.crt /etc/ssl/certs/
ENV CARGO_HOME=/usr/local/cargo
