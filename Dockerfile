FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ENV CGO_ENABLED=0 GOFLAGS="-buildvcs=false -trimpath"
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH go build -ldflags "-s -w" -o /out/ ./cmd/otelcol-reflex ./cmd/reflex && mkdir /state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/ /usr/bin/
COPY --from=build /src/cmd/reflex/starter/ /etc/reflex/
COPY --from=build --chown=65532:65532 /state/ /var/lib/reflex/
ENV REFLEX_RULES=/etc/reflex/rules
USER 65532:65532
WORKDIR /var/lib/reflex
VOLUME /var/lib/reflex
ENTRYPOINT ["/usr/bin/otelcol-reflex"]
CMD ["--config", "/etc/reflex/config.yaml"]
