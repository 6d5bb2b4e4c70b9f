# Build from the repository's root: docker build -f deploy/Dockerfile -t forewarn .
FROM --platform=$BUILDPLATFORM golang:1.27.5 AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=""
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /image/forewarn ./cmd/forewarn \
    && install -d -m 1777 /image/tmp \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -m 644 /usr/local/go/lib/time/zoneinfo.zip LICENSE /image/ \
    && mkdir /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /work
ENV ZONEINFO=/zoneinfo.zip
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["/forewarn"]
CMD ["worker"]
