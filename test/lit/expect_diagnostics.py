"""COMMAND 2>&1 | expect_diagnostics.py FILE: the diagnostics must be exactly those that FILE's comments expect.

`// error: {some words}` expects an error on its line whose message holds those words, and likewise `note` and
`remark`. Remarks that nobody expects are allowed, since they change with tuning.
"""

import re
import sys
from pathlib import Path


def main() -> int:
    source = Path(sys.argv[1])
    expected = [
        (number, level, words)
        for number, line in enumerate(source.read_text().splitlines(), start=1)
        for level, words in re.findall(r"(error|note|remark): \{(.*?)\}", line.partition("//")[2])
    ]
    output = sys.stdin.read()
    seen = [
        (int(number) if Path(path).name == source.name else 0, level, message)
        for path, number, level, message in re.findall(r"^(\S.*?):(\d+):(?:\d+:)? (\w+): (.*)", output, re.MULTILINE)
    ]

    problems = [] if expected else [f"{source} expects nothing"]
    for number, level, words in expected:
        if match := next((each for each in seen if each[:2] == (number, level) and words in each[2]), None):
            seen.remove(match)
        else:
            problems.append(f"line {number}: missing {level}: {words}")
    problems += [f"line {number}: unexpected {level}: {text}" for number, level, text in seen if level != "remark"]
    if problems:
        print(output, *problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
