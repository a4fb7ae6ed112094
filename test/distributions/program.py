"""Asks the program in evaluate.cpp for values and derivatives."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Call = tuple[str, Sequence]


@dataclass
class Result:
    plain: float
    value: float
    gradients: np.ndarray  # from `grad`, and from `jvp`
    hessian: np.ndarray


def flat(arguments: Sequence) -> np.ndarray:
    return np.concatenate([np.ravel(each) for each in arguments]).astype(float)


def answers(calls: Sequence[Call]) -> list[str]:
    def line(name: str, arguments: Sequence) -> str:
        return " ".join([name, *(f"{np.size(each)} {' '.join(map(str, flat([each])))}" for each in arguments)])

    text = "".join(line(*call) + "\n" for call in calls)
    return subprocess.check_output([os.environ["EVALUATE"]], input=text, text=True).splitlines()


def numbers_in(answer: str) -> np.ndarray:
    return np.array(answer.split(), float)


def results(calls: Sequence[Call]) -> list[Result]:
    parsed = []
    for (_, arguments), answer in zip(calls, answers(calls), strict=True):
        size, numbers = flat(arguments).size, numbers_in(answer)
        rows = numbers[2 + size :].reshape(size, size + 1)
        parsed.append(Result(numbers[0], numbers[1], np.array([numbers[2 : 2 + size], rows[:, 0]]), rows[:, 1:]))
    return parsed
