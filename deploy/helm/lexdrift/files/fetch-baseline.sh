#!/bin/sh
# Downloads URL to FILE. The URL and the header may be secret, so they are never printed.
set -eu
umask 077
fail() {
  echo "$1" >&2
  exit 1
}
origin() {
  printf '%s\n' "$1" | cut -d / -f 1-3
}
# curl's own --location would send a header such as X-Api-Key on to any host.
redirects=0
while :; do
  next=$(printf '%s\n' "${HEADER:-}" |
    curl --fail --silent --show-error --globoff --connect-timeout 30 --speed-time 60 --retry 3 \
      --header @- --write-out '%{redirect_url}' --output "$FILE.part" --url "$URL") ||
    fail "Cannot download the baseline; check baseline.url and baseline.headerSecret."
  case "$next" in
    "") break ;;
    http://* | https://*) ;;
    *) fail "The download redirects away from HTTP; check baseline.url." ;;
  esac
  redirects=$((redirects + 1))
  [ "$redirects" -le 20 ] || fail "The download redirects without end; check baseline.url."
  [ "$(origin "$next")" = "$(origin "$URL")" ] || HEADER=
  URL=$next
done
if [ -n "$SHA256" ] && ! echo "$SHA256  $FILE.part" | sha256sum --check --status; then
  fail "The download does not match baseline.sha256; check the value and the upload."
fi
mv "$FILE.part" "$FILE"
