# compose.yaml's gateway extends the second of these if HEARTHWATCH_WATCH_PORT is set, and else the first.
# Care watches cannot speak TLS, so their port does not go through the proxy.
services:
  gateway:
    restart: unless-stopped
  gateway-with-port:
    ports: ["${HEARTHWATCH_WATCH_PORT:-5093}:${HEARTHWATCH_WATCH_PORT:-5093}"]
    ulimits: { nofile: 131072 } # a connection for each watch
