#!/bin/sh
# Stands for `go`, so that `go test` reports each test by name.
PATH=${PATH#*"${0%/*}":}
[ "${1-}" = test ] || exec go "$@"
shift
exec go test -json -count=1 "$@" >"$ASSAYIST_REPORTS/$$.go"
