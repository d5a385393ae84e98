FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:bookworm-slim
COPY --from=build /out/bin /usr/local/bin
RUN useradd --uid 1000 --create-home assize && install -d -o assize -m 700 /state /transcripts
USER assize
ENV ASSIZE_HOME=/state
VOLUME /state
EXPOSE 7117
# It does not start without ASSIZE_TOKEN.
CMD ["assize", "serve", "--listen", "0.0.0.0:7117", "/transcripts"]
