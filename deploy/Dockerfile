# From the repository's root: docker build -f deploy/Dockerfile -t REGISTRY/lexdrift:0.1.0 .

FROM rust:1.95-bookworm AS build
# librdkafka and OpenSSL also need C and C++ compilers, make and perl, which the image has.
RUN apt-get update && apt-get install --yes --no-install-recommends cmake
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin lexdrift \
    && strip -o /lexdrift target/release/lexdrift

FROM debian:bookworm-slim
# The chart's init container downloads the baseline with curl.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 lexdrift \
    && useradd --uid 65532 --gid 65532 --home-dir /data --create-home lexdrift
COPY --from=build /lexdrift /usr/local/bin/lexdrift
COPY LICENSE /usr/share/doc/lexdrift/
USER 65532:65532
WORKDIR /data
ENV HF_HOME=/data/huggingface
EXPOSE 9464
ENTRYPOINT ["lexdrift"]
CMD ["run", "-c", "/etc/lexdrift/lexdrift.yaml"]
