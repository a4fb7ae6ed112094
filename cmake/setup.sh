# shellcheck shell=bash
# Sourced by examples/run, test/run and .ci/run. SHARDGRAD_BUILD chooses another build folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # The scripts that source this use it.
build=${SHARDGRAD_BUILD:-$root/build}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Debian 12 packages, by what they are needed for.
declare -A packages=(
  [build]="g++ cmake ninja-build clang-19 libclang-19-dev libclang-cpp19-dev llvm-19-dev libomp-19-dev
           libopenmpi-dev openmpi-bin libgloo-dev libevent-dev zlib1g-dev libeigen3-dev liblbfgspp-dev"
  [test]="libgtest-dev libgmock-dev llvm-19-tools libclang-rt-19-dev python3 python3-numpy git make pkgconf
          dpkg-dev file python3-dev python3-venv python3-scipy python3-mpi4py mypy
          libopenblas-dev liblapacke-dev libboost-dev libglm-dev iproute2"
  [lint]="clang-format-19 clang-tidy-22 mypy python3-numpy shellcheck"
)

# install_packages PURPOSE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. cmake/setup.sh lists what is needed."
    return
  fi
  local purpose package missing=() as_root=()
  for purpose in "$@"; do
    for package in ${packages[$purpose]}; do
      [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0
  echo "Installing missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER OPTION...: a folder that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$@" --log-level=WARNING
}
