# From the repository's root: docker build -f deploy/Dockerfile -t hubweave-worker .
FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /image/usr/bin/ ./worker/hubweave-worker
# A new volume takes its owner from the folder that it is mounted on.
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt && \
    install -d -m 1777 /image/tmp && \
    install -d -m 700 -o 65532 -g 65532 /image/spool

FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 9090
ENTRYPOINT ["/usr/bin/hubweave-worker"]
CMD ["--config", "/etc/hubweave/hubweave.yaml", "--listen", ":9090"]
