"""Several hosts on one machine: network namespaces around a bridge, all within namespaces of this process's own."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

# As CTest is told.
SKIPPED = 77
# What mpirun runs in place of ssh, and what starts everything else on a host.
ON_HOST = Path(__file__).with_name("on_host.sh")


def enter_own_namespaces() -> None:
    """Runs this script again where nothing that it makes or starts can outlive it, or reach the machine's network."""
    if os.environ.pop("IN_OWN_NAMESPACES", None):
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
        ip("link set lo up")
        return
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    unshare = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net", "--mount", "--propagation=private"]
    unshare += ["--pid", "--mount-proc", "--kill-child"]
    trial = "ip link add type veth && ip link add type bridge"
    if not shutil.which("unshare") or subprocess.run([*unshare, "sh", "-c", trial]).returncode != 0:
        print("Skipped: this needs iproute2, and the right to make network namespaces.")
        sys.exit(SKIPPED)
    os.environ["IN_OWN_NAMESPACES"] = "1"
    os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]])


def ip(command: str) -> str:
    return subprocess.run(["ip", *command.split()], stdout=subprocess.PIPE, text=True, check=True).stdout


class Hosts:
    """They are host1, host2 and so on. Each namespace is named by its address."""

    def __init__(self, count: int) -> None:
        self.addresses = [f"10.77.0.{host + 1}" for host in range(count)]
        names = Path("/run/hosts")
        names.write_text("127.0.0.1 localhost\n" + "".join(f"{a} host{k + 1}\n" for k, a in enumerate(self.addresses)))
        subprocess.run(["mount", "--bind", names, "/etc/hosts"], check=True)
        ip("link add switch up type bridge")
        for host, address in enumerate(self.addresses):
            ip(f"netns add {address}")
            ip(f"link add cable{host} up master switch type veth peer name eth0 netns {address}")
            for setting in "link set lo up", f"address add {address}/24 dev eth0", "link set eth0 up":
                ip(f"-netns {address} {setting}")

    def on(self, host: int, *command: object) -> list[str]:
        return [str(ON_HOST), self.addresses[host], *map(str, command)]

    def mpirun(self, placement: list[int], *command: object) -> list[str]:
        """With a rank on each of those hosts in turn."""
        settings = {
            "plm_rsh_agent": f"{ON_HOST} --shell",
            "plm_rsh_no_tree_spawn": "1",
            "btl": "self,vader,tcp",
            "btl_tcp_if_include": "eth0",
            "oob_tcp_if_include": "eth0",
        }
        flags = [word for setting in settings.items() for word in ("--mca", *setting)]
        programs = [word for host in placement for word in (":", "-n", 1, "--host", self.addresses[host], *command)]
        return self.on(0, "mpirun", *flags, *programs[1:])

    def cut(self, host: int) -> None:
        """Its packets vanish, and nobody is told."""
        ip(f"link set cable{host} nomaster")

    def mend(self, host: int) -> None:
        ip(f"link set cable{host} master switch")
        for address in self.addresses:
            ip(f"-netns {address} neighbour flush all")

    def kill(self, host: int) -> None:
        for process in ip(f"netns pids {self.addresses[host]}").split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(process), signal.SIGKILL)

    def bytes_sent(self, host: int) -> int:
        (link,) = json.loads(ip(f"-json -statistics link show cable{host}"))
        return int(link["stats64"]["rx"]["bytes"])
