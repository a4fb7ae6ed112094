"""The real torchrun, which must be on the PATH, and the real Slurm, on hosts in network namespaces."""

import os
import signal
import unittest

from hosts import Hosts, enter_own_namespaces
from processes import WORKER, Process, ProcessTest

SLURM_CONFIGURATION = """
ClusterName=test
SlurmctldHost=host1
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
SlurmdParameters=config_overrides
StateSaveLocation={work}
SlurmdSpoolDir={work}/%n
SlurmdPidFile={work}/%n.pid
NodeName=host[1-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


class LauncherTest(ProcessTest):
    def assert_all_agree(self, ranks: int, *job: Process) -> None:
        output = "".join(map(self.assert_succeeds, job))
        for rank in range(ranks):
            self.assertIn(f"rank {rank} of {ranks} got 4950", output)


class Torchrun(LauncherTest):
    def torchrun(self, host: int, options: str) -> Process:
        return self.start(*hosts.on(host, "torchrun", "--no-python", "--nproc-per-node=2", *options.split(), WORKER))

    def test_on_one_host(self) -> None:
        self.assert_all_agree(2, self.torchrun(0, ""))
        self.assert_all_agree(2, self.torchrun(0, "--standalone"))

    def test_with_a_fixed_master(self) -> None:
        job = [self.torchrun(host, f"--nnodes=2 --node-rank={host} --master-addr=host1") for host in range(2)]
        self.assert_all_agree(4, *job)

    def test_with_its_own_rendezvous(self) -> None:
        options = "--nnodes=2 --rdzv-backend=c10d --rdzv-endpoint=host1:29400 --rdzv-id=fit"
        self.assert_all_agree(4, *(self.torchrun(host, options) for host in range(2)))


class Slurm(LauncherTest):
    def test_srun_with_no_plug_in(self) -> None:
        configuration = self.work / "slurm.conf"
        configuration.write_text(SLURM_CONFIGURATION.format(work=self.work))
        # Naming one keeps slurmd from looking for control groups, which it does not use here.
        (self.work / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        os.environ["SLURM_CONF"] = str(configuration)
        self.start(*hosts.on(0, "slurmctld", "-D", "-i")).await_output("Running as primary controller")
        for host in range(3):
            self.start(*hosts.on(host, "slurmd", "-D")).await_output("slurmd started on")

        srun = hosts.on(0, "srun", "--mpi=none", "--ntasks-per-node=2")
        self.assert_all_agree(6, self.start(*srun, "--nodes=3", WORKER))
        job = self.start(*srun, "--nodelist=host[2-3]", "--nodes=2", WORKER, "talk")
        os.kill(job.await_ranks(4)[3], signal.SIGKILL)
        self.assert_fails(job, "rank 3 on 10.77.0.3 died")


if __name__ == "__main__":
    enter_own_namespaces()
    hosts = Hosts(3)
    unittest.main()
