ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG NODE_IMAGE=docker.io/library/node:22-bookworm-slim
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -tags=nethttpomithttp2 -ldflags="-s -w -X main.version=${VERSION}" \
    -o /claude-preflight ./cmd/claude-preflight

# Only the static binary, for COPY --from.
FROM scratch AS binary
COPY --from=build /claude-preflight /claude-preflight

FROM ${NODE_IMAGE} AS claude
COPY scripts/install-claude.sh .claude-versions /install/
# The default is the newest release that the tests run on.
ARG CLAUDE_VERSION
RUN path=$(bash /install/install-claude.sh "${CLAUDE_VERSION:-$(tail -n 1 /install/.claude-versions)}" /install) \
    && cp -L "$path" /claude

FROM ${BASE_IMAGE} AS runner
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 agent \
    && install -d -o agent -g agent /workspace \
    && git config --system --add safe.directory /workspace
COPY --from=claude /claude /usr/local/bin/claude
COPY --from=build /claude-preflight /usr/local/bin/claude-preflight
ENV DISABLE_AUTOUPDATER=1 HOME=/home/agent
USER 1000:1000
WORKDIR /workspace
# As PID 1, claude would reap no orphans.
ENTRYPOINT ["tini", "-s", "--", "claude-preflight", "/workspace", "--"]
CMD ["claude", "--version"]
