"""Compares each example with an answer that is worked out in another way."""

import os
import re
import signal
import struct
import subprocess
import unittest
import zlib
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose
from running import LAUNCHER, RANKS, ExampleTest, number, numbers


class Curve(ExampleTest):
    def test_a_file_gives_the_least_squares_and_their_errors(self) -> None:
        x = self.random.uniform(0, 10, 200)

        def curve(p: np.ndarray) -> np.ndarray:
            return p[3] + p[0] * np.exp(-(((x - p[1]) / p[2]) ** 2) / 2)

        y = curve(np.array([3, 6, 0.8, -1])) + self.random.normal(0, 0.2, x.size)
        output = self.output(self.text_file("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))))
        p = numbers(output, "(?:height|centre|width|background)")
        jacobian = np.column_stack([curve(p + 1e-20j * unit).imag / 1e-20 for unit in np.eye(4)])
        assert_allclose(np.linalg.lstsq(jacobian, y - curve(p), rcond=None)[0], 0, atol=2e-6)
        variances = np.diag(np.linalg.inv(jacobian.T @ jacobian)) * np.sum((y - curve(p)) ** 2) / (x.size - 4)
        assert_allclose(numbers(output, "standard error"), np.sqrt(variances), atol=2e-6)


class Pharmacokinetics(ExampleTest):
    def fitted(self, output: str) -> list[float]:
        return [number(output, f"log {name}") for name in ("ke", "ka", "Cl")]

    def test_generated_subjects_give_back_their_parameters(self) -> None:
        output = self.output("--subjects", 60)
        assert_allclose(self.fitted(output), np.log([0.08, 1.5, 0.04]), atol=0.05)
        self.assertGreater(number(output, r"one subject: \d+ to"), 3 * number(output, "one subject"))

    def test_a_file_gives_the_fit_of_the_closed_form(self) -> None:
        subject = self.random.integers(7, size=80)
        dose, time = 2.0 + subject, self.random.exponential(6, 80).round(1)

        def curve(logs: np.ndarray) -> np.ndarray:
            ke, ka, clearance = np.exp(logs)
            return dose * ke * ka / (clearance * (ka - ke)) * (np.exp(-ke * time) - np.exp(-ka * time))

        logs = np.log([0.2, 0.9, 0.1])
        observed = curve(logs) + self.random.normal(0, 0.3, 80)
        for _ in range(30):  # Gauss-Newton, with derivatives by complex steps.
            jacobian = np.column_stack([curve(logs + 1e-20j * unit).imag / 1e-20 for unit in np.eye(3)])
            logs += np.linalg.lstsq(jacobian, observed - curve(logs), rcond=None)[0]

        rows = "".join(f"{t},patient {s},{c},{d}\n" for s, d, t, c in zip(subject, dose, time, observed, strict=True))
        output = self.output(self.text_file("Time,Subject,conc,Dose\n" + rows))
        assert_allclose(self.fitted(output), logs, atol=1e-5)
        assert_allclose(number(output, "sum of squares"), np.sum((observed - curve(logs)) ** 2), atol=1e-5)

    def test_bad_files(self) -> None:
        self.assert_refuses('no column is named "conc"', self.text_file("Subject,Dose,Time\n1,4,0\n"))
        two_doses = self.text_file("Subject,Dose,Time,conc\n1,4,1,2\n2,4,1,2\n2,5,2,3\n")
        self.assert_refuses('data.csv: subject "2" has more than one dose', two_doses)


class Network(ExampleTest):
    def test_generated_classes_are_learnt(self) -> None:
        output = self.output("--rows", 3000, "--epochs", 40, "--batch", 125)
        self.assertGreater(number(output, "accuracy:"), 0.8 * 500)

    def test_the_last_rows_of_a_file_are_held_back(self) -> None:
        classes = self.random.integers(3, size=200)
        X = 100 * np.eye(3)[classes] + self.random.normal(0, 5, (200, 3))
        classes[-7:] = (classes[-7:] + 1) % 3
        output = self.output(self.table_file(X, classes), "--hold-back", 50, "--epochs", 20)
        self.assertIn("accuracy: 43 of 50 held-back rows", output)

    def kill_after_an_epoch(self, *arguments: object) -> None:
        command = self.command(*arguments, "--epochs", 10**9)
        with subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True) as run:
            assert run.stdout
            self.assertTrue(any(line.split()[:1] == ["2"] for line in run.stdout))
            tasks = Path(f"/proc/{run.pid}/task").iterdir()
            ranks = [int(child) for task in tasks for child in (task / "children").read_text().split()]
            os.kill(ranks[-1] if LAUNCHER else run.pid, signal.SIGKILL)
            run.stdout.read()
        self.assertNotEqual(run.returncode, 0)

    @mock.patch.dict(os.environ, SG_REPRODUCIBLE="1")
    def test_a_killed_run_resumes_on_other_ranks_and_ends_on_the_same_bits(self) -> None:
        killed, whole = self.work / "killed", self.work / "whole"
        setup = ["--rows", 900, "--checkpoint"]
        self.kill_after_an_epoch(*setup, killed)
        saved = int(number(self.output(*setup, killed, "--epochs", 0), "resumed after epoch"))
        self.assertGreaterEqual(saved, 2)
        self.output(*setup, killed, "--epochs", saved + 3, ranks=2)
        self.output(*setup, whole, "--epochs", saved + 3, ranks=4 - RANKS)
        self.assertEqual(killed.read_bytes(), whole.read_bytes())
        self.assert_refuses("killed: was saved with data of another shape", *setup, killed, "--hidden", 5)

    def test_bad_files(self) -> None:
        self.assert_refuses("must hold 2 or more classes", self.text_file("x,y\n1,a\n2,a\n3,a\n"))
        self.assert_refuses("Shuffle the rows", self.text_file("x,y\n" + "1,a\n" * 60 + "2,b\n" * 60))


class Partitions(ExampleTest):
    def test_generated_gradients_sum_to_the_total(self) -> None:
        output = self.output()
        self.assertLess(max(numbers(output, "difference")), 1e-12 * numbers(output, "total gradient")[0])

    def test_a_file_gives_the_gradients_of_numpy(self) -> None:
        X = self.random.normal(size=(103, 4))
        y = X @ [1, -2, 3, 0] + 5 + self.random.normal(size=103)
        path, X = self.table_file(X, y), np.column_stack([X, np.ones(103)])
        for count in (2, 5):
            parts = [slice(p * 103 // count, (p + 1) * 103 // count) for p in range(count)]
            points = np.zeros(5), np.linalg.lstsq(X, y, rcond=None)[0]
            gradients = np.array([[X[part].T @ (X[part] @ w - y[part]) for part in parts] for w in points])
            output = self.output(path, "--partitions", count)
            assert_allclose(numbers(output, r"partition \d+"), np.linalg.norm(gradients, axis=2).ravel(), rtol=1e-4)
            assert_allclose(numbers(output, "between partitions"), gradients.var(axis=1, ddof=1).sum(axis=1), rtol=1e-4)
            for label in ("their sum", "total gradient"):
                assert_allclose(numbers(output, label), np.linalg.norm(gradients.sum(axis=1), axis=1), atol=1e-3)

    def test_bad_files(self) -> None:
        self.assert_refuses("2 rows cannot fill 8 partitions", self.text_file("x,y\n1,2\n3,4\n"))
        self.assert_refuses('column "x" is not finite in data row 2', self.text_file("x,y\n1,2\nInf,4\n"))


class GaussianProcess(ExampleTest):
    def test_generated_rows_give_back_their_noise(self) -> None:
        output = self.output("--group", 100)
        assert_allclose(number(output, "noise"), 0.1, rtol=0.1)
        lengths = numbers(output, r"length scale of x\d")
        self.assertTrue(2 * lengths[0] < lengths[1] < lengths[2] / 5, output)

    def test_a_file_gives_a_maximum_of_the_likelihood(self) -> None:
        X = self.random.normal(size=(60, 2))
        y = np.sin(X @ [2, 1]) + self.random.normal(0, 0.2, 60)

        def misfit(scales: np.ndarray) -> float:
            total = 0
            for z, t in zip(np.split(X / scales[:2], 2), np.split(y - y.mean(), 2), strict=True):
                K = scales[2] ** 2 * np.exp(-0.5 * ((z[:, None] - z) ** 2).sum(axis=2)) + scales[3] ** 2 * np.eye(30)
                total += 0.5 * (t @ np.linalg.solve(K, t) + np.linalg.slogdet(2 * np.pi * K)[1])
            return total

        output = self.output(self.table_file(X, y), "--group", 40)
        best = np.array([*numbers(output, r"length scale of x\d"), number(output, "signal"), number(output, "noise")])
        assert_allclose(number(output, "negative log likelihood"), misfit(best), atol=1e-5)
        for step in 0.002 * np.vstack([np.eye(4), -np.eye(4)]):
            self.assertGreater(misfit(best * (1 + step)), misfit(best))


def exact_posterior(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and deviations of beta and sigma. Given sigma, beta is normal, so only sigma needs a grid."""
    log_weights, means, squares = [], [], []
    for sigma in np.linspace(0.1, 4, 400):
        covariance = np.linalg.inv(X.T @ X / sigma**2 + np.eye(X.shape[1]) / 100)
        beta = covariance @ X.T @ y / sigma**2
        misfit = np.sum((y - X @ beta) ** 2) / sigma**2 + (beta @ beta + sigma**2) / 100
        log_weights.append((np.linalg.slogdet(covariance)[1] - misfit) / 2 - len(y) * np.log(sigma))
        means.append([*beta, sigma])
        squares.append([*(beta**2 + np.diag(covariance)), sigma**2])
    weights = np.exp(np.array(log_weights) - max(log_weights))
    mean = np.average(means, axis=0, weights=weights)
    return mean, np.sqrt(np.average(squares, axis=0, weights=weights) - mean**2)


class Nuts(ExampleTest):
    def posterior(self, *arguments: object) -> np.ndarray:
        output = self.output("--warm-up", 200, *arguments)
        self.assertEqual(number(output, "divergent draws"), 0)
        return np.array(re.findall(r"^(?:x\d+|sigma) +(\S+) +(\S+)$", output, re.MULTILINE), float).T

    def test_generated_rows_give_back_their_coefficients(self) -> None:
        mean, deviation = self.posterior("--rows", 500, "--draws", 200)
        self.assertLess(max(abs(mean - [*np.cos(np.arange(1, 9)), 0.5]) / deviation), 4)
        self.assertLess(max(deviation), 0.04)

    def test_a_file_gives_the_exact_posterior(self) -> None:
        # The last feature says so little that its prior matters.
        X = self.random.normal(size=(40, 4)) * [1, 3, 0.5, 0.01]
        y = X @ [1, -2, 3, 4] + self.random.normal(size=40)
        exact_mean, exact_deviation = exact_posterior(X, y)
        # Ranks that share a core take most of their time to meet.
        draws = 1500 if RANKS == 1 else 400
        tolerance = 6 / np.sqrt(draws)
        for sharded in ("rows", "parameters"):
            with self.subTest(sharded):
                mean, deviation = self.posterior(self.table_file(X, y), "--shard", sharded, "--draws", draws)
                self.assertLess(max(abs(mean - exact_mean) / exact_deviation), tolerance)
                assert_allclose(deviation, exact_deviation, rtol=tolerance)

    def test_bad_files(self) -> None:
        self.assert_refuses("data.csv: there must be a column of features", self.text_file("y\n1\n2\n"))


class Branches(ExampleTest):
    def test_the_loss_falls_as_it_does_on_other_ranks(self) -> None:
        setup = ["--layers", 6, "--width", 19, "--steps", 20]
        output = self.output(*setup)
        self.assertIn("the gradient agrees with finite differences", output)
        self.assertLess(number(output, "loss:"), 0.05 * number(output, r"\n +0"))
        self.assertAlmostEqual(number(output, "loss:"), number(self.output(*setup, ranks=2), "loss:"), places=7)

    def test_bad_arguments(self) -> None:
        self.assert_refuses('--layers takes a whole number of at least 1, not "many"', "--layers", "many")
        self.assert_refuses("there is no option --depth", "--depth", 3)


def read_png(path: Path) -> np.ndarray:
    data, at, chunks = path.read_bytes(), 8, {}
    assert data[:at] == b"\x89PNG\r\n\x1a\n"
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        assert zlib.crc32(data[at + 4 : end]) == int.from_bytes(data[end : end + 4])
        chunks[data[at + 4 : at + 8]], at = data[at + 8 : end], end + 4
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    lines = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    return lines[:, 1:].reshape(height, width, 3).astype(float)


class Waveform(ExampleTest):
    def test_the_anomaly_is_recovered_and_drawn(self) -> None:
        path = self.work / "speeds.png"
        output = self.output("--size", 48, "--shots", 5, "--updates", 20, "--picture", path)
        self.assertLess(number(output, "misfit"), 1)
        self.assertLess(number(output, "error in the speeds"), 45)
        picture = read_png(path)
        redness, side = picture[..., 0] - picture[..., 2], len(picture)
        self.assertGreater(np.corrcoef(redness[:, :side].ravel(), redness[:, -side:].ravel())[0, 1], 0.9)

    def test_a_picture_that_cannot_be_written(self) -> None:
        path = self.work / "absent" / "speeds.png"
        self.assert_refuses("speeds.png: cannot write: No such file", "--size", 32, "--updates", 1, "--picture", path)


class Recommender(ExampleTest):
    def test_held_out_ratings_are_predicted_down_to_their_noise(self) -> None:
        output = self.output("--users", 300, "--items", 100, "--factors", 3, "--batch", 256, "--steps", 400)
        self.assertLess(number(output, "\nerror"), 0.12)
        self.assertGreater(number(output, "\nerror"), 0.1)


class Catchment(ExampleTest):
    NAMES = ("melt", "soil capacity", "evaporation", "aquifer days", "channel depth", "seepage")

    def columns(self, output: str) -> np.ndarray:
        """The start, the gradient there and the fit."""
        return np.array([re.findall(rf"^{name} (.*)", output, re.MULTILINE)[0].split() for name in self.NAMES], float).T

    @staticmethod
    def flows(logs: np.ndarray, rain: np.ndarray, temperature: np.ndarray) -> np.ndarray:
        """Each column is a gauge, and each row a day."""
        melt, capacity, evaporation, days, depth, seepage = np.exp(logs)
        snow, soil, aquifer, channel = 0, capacity / 2, 0, 0
        result = []
        for wet, degrees in zip(rain, temperature, strict=True):
            warmth = np.maximum(degrees, 0)
            snowfall = wet / (1 + np.exp(degrees))
            snow = snow + snowfall
            melted = snow * melt * warmth / np.where(warmth > 0, snow + melt * warmth, 1)
            snow = snow - melted
            water = wet - snowfall + melted
            absorbed = (capacity - soil) * (1 - np.exp(-water / capacity))
            soil = (soil + absorbed) * np.exp(-evaporation * warmth / capacity)
            aquifer = aquifer + (water - absorbed) * seepage / (1 + seepage)
            channel = channel + (water - absorbed) / (1 + seepage)
            slow, quick = aquifer / (1 + days), channel**2 / (channel + depth)
            aquifer, channel = aquifer - slow, channel - quick
            result.append(slow + quick)
        return np.ravel(result)

    def test_generated_flows_give_back_their_properties(self) -> None:
        _, _, fitted = self.columns(self.output("--gauges", 5, "--days", 730))
        assert_allclose(fitted, [3, 150, 0.25, 40, 30, 0.6], rtol=0.1)

    def test_a_file_gives_the_gradient_and_the_fit_of_a_numpy_model(self) -> None:
        rain = self.random.exponential(8, (150, 4)) * self.random.integers(2, size=(150, 4))
        temperature = self.random.normal(np.linspace(-6, 16, 150)[:, None], 3, (150, 4))
        logs = np.log([2.5, 80, 0.2, 15, 40, 0.8])
        observed = self.flows(logs, rain, temperature) + self.random.normal(0, 0.05, 600)

        def errors_and_jacobian(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            by_complex_steps = [self.flows(at + 1e-20j * unit, rain, temperature).imag / 1e-20 for unit in np.eye(6)]
            return self.flows(at, rain, temperature) - observed, np.column_stack(by_complex_steps)

        for _ in range(8):  # Gauss-Newton
            errors, jacobian = errors_and_jacobian(logs)
            logs -= np.linalg.lstsq(jacobian, errors, rcond=None)[0]

        days = enumerate(zip(rain.flat, temperature.flat, observed, strict=True))
        rows = "".join(f"river {k % 4},{wet},{degrees},{flow}\n" for k, (wet, degrees, flow) in days)
        start, slopes, fitted = self.columns(
            self.output(self.text_file("gauge,precipitation,temperature,flow\n" + rows))
        )
        errors, jacobian = errors_and_jacobian(np.log(start))
        assert_allclose(slopes, 2 * errors @ jacobian, rtol=1e-8)
        assert_allclose(fitted, np.exp(logs), rtol=1e-4)

    def test_bad_files(self) -> None:
        header = "gauge,precipitation,temperature,flow\n"
        self.assert_refuses("a day has negative precipitation", self.text_file(header + "a,1,2,3\na,-1,2,3\n"))


class ShallowWater(ExampleTest):
    @staticmethod
    def energy(height: complex, drag: complex, side: int, steps: int) -> complex:
        y, x = np.meshgrid(np.arange(1, side + 1) / side, np.arange(side) / side, indexing="ij")
        bed = height * np.exp(-60 * ((x - 0.6) ** 2 + (y - 0.45) ** 2))
        state = np.zeros((3, side, side), complex)
        state[0] = 1 + 0.2 * np.exp(-100 * ((x - 0.45) ** 2 + (y - 0.5) ** 2)) - bed

        def across(field: np.ndarray, axis: int, sign: int = -1) -> np.ndarray:
            return np.roll(field, -1, axis) + sign * np.roll(field, 1, axis)

        for _ in range(steps):
            h, p, q = state
            levels = np.array([h + bed, p, q])
            change = (across(state * p / h, -1) + across(state * q / h, -2)) / 2
            friction = drag * np.sqrt(p**2 + q**2 + 1e-8) / h**2
            change[1:] += [h * across(levels[0], axis) / 2 + friction * flow for axis, flow in ((-1, p), (-2, q))]
            change[0] += bed / 0.4
            state[..., 1:-1] = ((across(levels, -1, 1) + across(levels, -2, 1)) / 4 - 0.4 * change)[..., 1:-1]
        h, p, q = state[..., side // 2 :]
        return np.sum((p**2 + q**2) / (2 * h))

    def test_the_slopes_are_those_of_a_numpy_model(self) -> None:
        # So large that one rank checkpoints the loop, and three do not.
        output = self.output("--side", 256, "--steps", 20, "--runs", 1)
        assert_allclose(number(output, "height"), self.energy(0.4 + 1e-20j, 0.05, 256, 20).imag / 1e-20, rtol=1e-7)
        assert_allclose(number(output, "drag"), self.energy(0.4, 0.05 + 1e-20j, 256, 20).imag / 1e-20, rtol=1e-7)


if __name__ == "__main__":
    unittest.main()
