#!/bin/sh
# Stands for `python`, `pytest` and `node`, whose listeners are lost when a command sets these variables for itself.
case ${PYTHONPATH-} in
*"${ASSAYIST_SUPPORT-}"*) ;;
*) export PYTHONPATH="$ASSAYIST_SUPPORT/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case ${NODE_OPTIONS-} in
*"${ASSAYIST_SUPPORT-}"*) ;;
*) export NODE_OPTIONS="$ASSAYIST_NODE_OPTIONS ${NODE_OPTIONS-}" ;;
esac
name=${0##*/}
if program=$(PATH=${PATH#*"${0%/*}":} && command -v "$name"); then
    exec "$program" "$@"
fi
case $name in
python) exec python3 "$@" ;;
pytest) exec python3 -m pytest "$@" ;;
esac
echo "$name: not found" >&2
exit 127
