"""Python names for C++ names."""

import keyword
import re
import unicodedata
from collections.abc import Collection


def python_name(cpp_name: str, taken: Collection[str] = ()) -> str:
    """`Box<double, 3>` gives Box_double_3. A keyword or a name that is taken gains underscores."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", cpp_name).replace("-", "minus_"))
    name = "_".join(words)
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def python_names(cpp_names: list[str], reserved: Collection[str] = ()) -> list[str]:
    """Distinct names, in which those that need no change are kept."""
    names: list[str] = []
    for name in cpp_names:
        names.append(python_name(name, {*reserved, *names, *(set(cpp_names) - {name})}))
    return names


def python_scope(namespaces: list[str]) -> tuple[str, ...]:
    return tuple(python_name(name) for name in namespaces)
