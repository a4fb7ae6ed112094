# shellcheck shell=sh
"$@" 2>&1
echo "exit $?"
