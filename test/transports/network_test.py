"""Jobs across hosts, with two ranks on each. Its arguments name the transports: Gloo, Mpi."""

import os
import re
import subprocess
import unittest

from hosts import Hosts, enter_own_namespaces
from processes import RUN, WORKER, Process, ProcessTest, Word


class Transport:
    """What both must do. It is nested so that unittest does not run it alone."""

    class Tests(ProcessTest):
        def launch(self, placement: list[int], *command: Word, **environment: Word) -> list[Process]:
            """Starts a rank on each of those hosts in turn."""
            raise NotImplementedError

        def tearDown(self) -> None:
            for host in range(3):
                hosts.kill(host)
                hosts.mend(host)

        def output_of(self, job: list[Process]) -> str:
            return "".join(self.assert_succeeds(each) for each in job)

        def await_ranks(self, job: list[Process], ranks: int) -> None:
            for each in job:
                each.await_ranks(ranks // len(job))

        def test_the_runtimes_guarantees_hold(self) -> None:
            cases = "--gtest_filter=Messages.*:Disagreement.*:Reproducible.*:Modes/Stages.*/serial:*Neighbours.*/serial"
            output = self.output_of(self.launch([0, 0, 0, 1, 1], os.environ["RUNTIME_TEST"], cases, "--gtest_brief=1"))
            self.assertEqual(len(re.findall(r"PASSED.*\d\d tests", output)), 5, output)

        def test_a_killed_job_resumes_on_fewer_hosts_with_the_same_bits(self) -> None:
            train = WORKER, "train", self.work / "checkpoint"
            job = self.launch([0, 0, 1, 1, 2, 2], *train, 12, SG_REPRODUCIBLE=1)
            self.await_ranks(job, 6)
            hosts.kill(2)
            self.assert_fails(job[0], r"on 10.77.0.3 died|on node (10.77.0.3|host3)")
            resumed = self.output_of(self.launch([0, 0, 1, 1], *train, SG_REPRODUCIBLE=1))
            self.assertIn("starting at step 10", resumed)
            alone = self.start(WORKER, "train", self.work / "other", SG_REPRODUCIBLE=1, SG_TRANSPORT="none")
            (weights,) = re.findall("weights .*", self.assert_succeeds(alone, "starting at step 0"))
            self.assertIn(weights, resumed)

        def assert_one_copy_leaves_each_host(self, placement: list[int], length: int, repeats: int) -> None:
            before = hosts.bytes_sent(1)
            output = self.output_of(self.launch(placement, WORKER, "sum", length, repeats))
            self.assertEqual(output.count(f"{length} sums are right"), len(placement), output)
            self.assertAlmostEqual((hosts.bytes_sent(1) - before) / (8 * length * repeats), 1.1, delta=0.1)

        def test_one_copy_of_a_short_gradient_leaves_each_host(self) -> None:
            self.assert_one_copy_leaves_each_host([0, 0, 1, 1], 3000, 30)

        def test_one_copy_of_a_long_gradient_leaves_each_host_wherever_the_ranks_are(self) -> None:
            self.assert_one_copy_leaves_each_host([0, 1, 0, 1, 1], 400_000, 1)


class Gloo(Transport.Tests):
    def launch(self, placement: list[int], *command: Word, **environment: Word) -> list[Process]:
        used, master = sorted(set(placement)), hosts.addresses[0]
        if placement == sorted(used * 2):
            options = "-n", 2, "--hosts", len(used), "--master", f"{master}:29500"
            return [self.start(*hosts.on(k, RUN, *options, "--host-rank", k, *command), **environment) for k in used]
        job = {"WORLD_SIZE": len(placement), "MASTER_ADDR": master, "MASTER_PORT": 29500, **environment}
        return [self.start(*hosts.on(host, *command), RANK=rank, **job) for rank, host in enumerate(placement)]

    def test_a_cut_link_ends_the_job_on_both_sides(self) -> None:
        job = self.launch([0, 0, 1, 1, 2, 2], WORKER, "talk", SG_TIMEOUT=2)
        self.await_ranks(job, 6)
        listening = subprocess.check_output(hosts.on(0, "ss", "-Hltn"), text=True)
        self.assertEqual(re.findall(r"(\S+):\d+ ", listening), [hosts.addresses[0]])
        hosts.cut(1)
        for host in 0, 2:
            self.assert_fails(job[host], "(ranks 2 and 3|rank [23]) on 10.77.0.2 went silent: .* nothing for 2 s")
        self.assert_fails(job[1], r"ranks? [0145](, [145])*( and [145])? on .* went silent")

    def test_rank_0_must_be_on_the_master(self) -> None:
        job = self.start(*hosts.on(1, RUN, "-n", 2, "--master", f"{hosts.addresses[0]}:29500", WORKER))
        self.assert_fails(job, "rank 0 cannot listen at 10.77.0.1.* the master must be the host of rank 0")


class Mpi(Transport.Tests):
    def launch(self, placement: list[int], *command: Word, **environment: Word) -> list[Process]:
        exported = [word for name in (*environment, "OMP_NUM_THREADS") for word in ("-x", name)]
        return [self.start(*hosts.mpirun(placement, *exported, *command), **environment)]

    def test_a_cut_link_ends_the_job(self) -> None:
        keepalive = {f"OMPI_MCA_oob_tcp_keepalive_{name}": 1 for name in ("time", "intvl", "probes")}
        job = self.launch([0, 0, 1, 1], WORKER, "talk", **keepalive)
        self.await_ranks(job, 4)
        hosts.cut(1)
        self.assert_fails(job[0], "(?s)lost communication with a remote daemon.*on node (10.77.0.2|host2)")


if __name__ == "__main__":
    enter_own_namespaces()
    hosts = Hosts(3)
    unittest.main()
