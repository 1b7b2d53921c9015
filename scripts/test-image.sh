#!/usr/bin/env bash
# Builds both Dockerfile targets with buildah, and runs the entrypoint in namespaces with the real claude. Needs root and ip.
# Where no image registry can be reached, set BASE_TREE to a Debian tree from `debootstrap --variant=minbase`:
# stand-in base images are then made from it and from this machine's Go and Node.js.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/scratch.sh
source scripts/scratch.sh

export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$scratch/images" --runroot "$scratch/run" --storage-driver vfs "$@"; }
options=(--network host)

if [[ -n ${BASE_TREE:-} ]]; then
  container=$(buildah from scratch)
  tree=$(buildah mount "$container")
  cp -a "$BASE_TREE/." "$tree"
  buildah config --env PATH=/usr/local/go/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit --quiet "$container" base
  cp -aL "$(go env GOROOT)" "$tree/usr/local/go"
  cp -L "$(command -v node)" "$tree/usr/local/bin"
  cp -a "$(dirname "$(realpath "$(command -v npm)")")/.." "$tree/usr/local/npm"
  ln -s ../npm/bin/npm-cli.js "$tree/usr/local/bin/npm"
  cp -L "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$tree/certificates.pem"
  buildah config --env SSL_CERT_FILE=/certificates.pem --env NODE_EXTRA_CA_CERTS=/certificates.pem \
    --env "GOPROXY=$(go env GOPROXY)" --env "npm_config_registry=$(npm config get registry)" "$container"
  buildah commit --quiet --rm "$container" tools
  options+=(--pull-never --build-arg BASE_IMAGE=localhost/base --build-arg GO_IMAGE=localhost/tools --build-arg NODE_IMAGE=localhost/tools)
fi

buildah bud "${options[@]}" --target binary --tag binary .
expect 0 "only claude-preflight." echo "only $(ls -A "$(buildah mount "$(buildah from binary)")")."

buildah bud "${options[@]}" --tag runner .
config() { buildah inspect --type image --format "$1" runner; }
read -ra entrypoint <<<"$(config '{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}')"
read -ra variables <<<"$(config '{{range .OCIv1.Config.Env}}{{.}} {{end}}')"
user=$(config '{{.OCIv1.Config.User}}')
root=$(buildah mount "$(buildah from runner)")
mkdir "$root/state"

# Usage: run UID:GID SET-UP CMD... It stands in for a container engine, with a read-only root and only loopback.
# shellcheck disable=SC2016 # The inner shell expands these.
run() {
  isolated "${variables[@]}" "${extra[@]}" unshare --mount --net --pid --fork sh -ec '
    root=$1 user=$2 set_up=$3; shift 3
    ip link set lo up; mount --bind "$root" "$root"; cd "$root"
    mount -t proc proc proc; mount --rbind /dev dev; mount --bind "$0" workspace
    eval "$set_up"; mount -o remount,bind,ro "$root"
    exec chroot --userspec="$user" . env -C /workspace "$@"' "$scratch/app" "$root" "$1" "$2" "${entrypoint[@]}" "${@:3}"
}

extra=()
home='mount -t tmpfs -o uid=1000 none home/agent'
expect 0 "$(tail -n 1 .claude-versions) (Claude Code)" run "$user" "$home" claude --version
grep -q "2 allow, 0 ask, 1 deny in effect" "$scratch/output"
# shellcheck disable=SC2016
expect 7 "child of 1, uid 1000" run "$user" "$home" sh -c 'git --version && echo "child of $PPID, uid $(id -u)"; exit 7'

# The orphan has ended before timeout starts, and timeout waits only for its own child. So only PID 1 can reap it.
# shellcheck disable=SC2016
expect 0 "reaped" run "$user" "$home" sh -c 'orphan=$(sh -c "sleep 0.2 & echo \$!")
  exec timeout 20 sh -c "while test -e /proc/$orphan; do sleep 0.1; done; echo reaped"'

# Permission tests, as the image's own user. The workspace is writable, so a marker would show an effect.
chmod 777 "$scratch/app"
extra=("CLAUDE_PREFLIGHT_EXPECT=deny Read(.env)
allow Bash(touch marker)" "CLAUDE_PREFLIGHT_CLAUDE_ARG=--allowedTools=Bash(touch:*)")
expect 0 "2 passed" run "$user" "$home" claude-preflight test
test ! -e "$scratch/app/marker"
extra=("CLAUDE_PREFLIGHT_EXPECT=allow Read(.env)")
expect 1 "test-failed" run "$user" "$home" touch marker
test ! -e "$scratch/app/marker"
extra=()

install -o 1000 -m 600 /dev/null "$scratch/config.json"
expect 0 "not atomic" run "$user" "$home; touch home/agent/.claude.json; mount --bind $scratch/config.json home/agent/.claude.json" true
grep -q /workspace "$scratch/config.json"

extra=(CLAUDE_CONFIG_DIR=/state HOME=)
expect 0 "PREFLIGHT OK" run 5555:5555 'mount -t tmpfs none state' claude --version
echo '{"model": 5}' >"$scratch/app/.claude/settings.json"
expect 1 "file-discarded" run 5555:5555 'mount -t tmpfs none state' claude --version
