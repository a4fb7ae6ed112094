"""all_reduce.py PROGRAM SHARDGRAD_RUN [SETTING...]: prints the rows of docs/cluster.md's table of sums."""

import os
import subprocess
import sys
import tempfile

from hosts import Hosts, enter_own_namespaces

SIZES = [8, 1 << 10, 1 << 15, 1 << 20, 1 << 24, 1 << 28]
# The library, the number of hosts, and the ranks on each.
SETTINGS = [f"{library}:{shape}" for library in ("mpi", "gloo") for shape in ("1x2", "1x3", "2x1", "2x2", "3x2")]


def commands(hosts: Hosts, library: str, count: int, each: int, *program: object) -> list[list[str]]:
    if library == "mpi":
        # Ranks that have a core each need not yield it.
        os.environ.update(OMPI_MCA_mpi_yield_when_idle=str(int(count * each > len(os.sched_getaffinity(0)))))
        return [hosts.mpirun([host for host in range(count) for _ in range(each)], *program)]
    options = "--no-prefix", "-n", each, "--hosts", count, "--master", f"{hosts.addresses[0]}:29500"
    return [hosts.on(host, sys.argv[2], *options, "--host-rank", host, *program) for host in range(count)]


def main() -> None:
    enter_own_namespaces()
    hosts = Hosts(3)
    os.environ.update(INTERFACE="eth0", OMP_NUM_THREADS="1")
    for setting in sys.argv[3:] or SETTINGS:
        library, shape = setting.split(":")
        count, each = map(int, shape.split("x"))
        with tempfile.TemporaryDirectory() as folder:
            job = [
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
                for command in commands(hosts, library, count, each, sys.argv[1], folder, *SIZES)
            ]
            output = "".join(process.communicate()[0] for process in job)
        if any(process.returncode != 0 for process in job):
            sys.exit(f"{setting} failed")
        times = [(float(ours), float(theirs)) for _, ours, theirs in map(str.split, output.splitlines())]
        cells = [f"{float(f'{ours:.2g}'):,.10g} ({ours / theirs:.2f})" for ours, theirs in times]
        print("|", " | ".join([{"mpi": "MPI", "gloo": "Gloo"}[library], f"{count} × {each}", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
