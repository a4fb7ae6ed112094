#!/bin/sh
# on_host.sh [--shell] ADDRESS COMMAND...: runs it on one of the hosts that hosts.py made, under a host name of its own.
# With --shell the words are joined and given to a shell, as by ssh.
if [ "$1" = --shell ]; then
  address=$2
  shift 2
  set -- "$address" sh -c "$*"
fi
# shellcheck disable=SC2016 # The inner shell expands them.
exec ip netns exec "$1" unshare --uts sh -c 'hostname "host${1##*.}" && shift && exec "$@"' sh "$@"
