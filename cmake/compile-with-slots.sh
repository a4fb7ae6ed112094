# shellcheck shell=sh
# sh compile-with-slots.sh LANGUAGE SLOTS RUNTIME_HEADERS COMPILER ARGUMENT...
#
# A compiler launcher. It compiles a source's slot in its place, unless that is empty. ShardgradFillSlots.cmake says
# what a slot is. An empty one is included, so that the compiler lists it among the object's dependencies.
set -eu
language=$1 slots=$2 headers=$3
shift 3

source='' standard='' previous=''
for word; do
  [ "$previous" != -c ] || source=$word
  case $word in -std=*) standard=$word ;; esac
  previous=$word
done
slot=$slots$source

case $source in
*/Unity/unity_*)
  text='' has_wrapper=false
  while IFS= read -r line; do
    part=${line#'#include "'}
    part=${part%'"'}
    if [ -s "$slots$part" ] && [ -f "$slots$part" ]; then
      line="#include \"$slots$part\"" has_wrapper=true
    elif [ -f "$slots$part" ]; then
      set -- "$@" -include "$slots$part"
    fi
    text="$text$line
"
  done <"$source"
  $has_wrapper || exec "$@"
  mkdir -p "${slot%/*}"
  printf '%s' "$text" >"$slot"
  ;;
*)
  [ -f "$slot" ] || exec "$@"
  [ -s "$slot" ] || exec "$@" -include "$slot"
  ;;
esac

# Thunks are C++20. A header that was precompiled for an older standard is then read as text.
is_old=false
case $language$standard in C | C-* | *++2*) ;; *) is_old=true ;; esac
skipped=0
for word; do
  shift
  if [ $skipped -gt 0 ]; then
    skipped=$((skipped - 1))
  elif $is_old && [ "$word" = -Xclang ] && [ "${1-}" = -include-pch ]; then
    skipped=3
  elif [ "$word" = -fno-exceptions ]; then
    : # they must pass through thunks
  elif [ "$word" = "$source" ]; then
    set -- "$@" "$slot"
  else
    set -- "$@" "$word"
  fi
done
! $is_old || set -- "$@" -std=gnu++20 -Wno-error -Wno-invalid-pch
exec "$@" -idirafter "$headers"
