#!/bin/sh
# Downloads URL to FILE. The URL and the header may be secret, so they are never printed.
set -eu
umask 077
printf '%s\n' "${HEADER:-}" |
  curl --fail --silent --show-error --location --globoff --connect-timeout 30 --speed-time 60 \
    --retry 3 --header @- --output "$FILE.part" --url "$URL" || {
  echo "Cannot download the baseline; check baseline.url and baseline.headerSecret." >&2
  exit 1
}
if [ -n "$SHA256" ] && ! echo "$SHA256  $FILE.part" | sha256sum --check --status; then
  echo "The download does not match baseline.sha256; check the value and the upload." >&2
  exit 1
fi
mv "$FILE.part" "$FILE"
