#!/bin/sh
# Stands for `cargo`, so that `cargo test` runs every target and gives each test a line of its own.
PATH=${PATH#*"${0%/*}":}
is_test=
for word; do
    shift
    case $word in
    -q | --quiet | --nocapture | --no-capture | --no-fail-fast) ;;
    test | t) set -- "$@" "$word" ${is_test:---no-fail-fast} && is_test=" " ;;
    *) set -- "$@" "$word" ;;
    esac
done
[ -n "$is_test" ] || exec cargo "$@"
cargo "$@" >"$ASSAYIST_REPORTS/$$.cargo" 2>&1
status=$?
cat "$ASSAYIST_REPORTS/$$.cargo"
exit $status
