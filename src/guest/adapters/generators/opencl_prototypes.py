"""Reads the functions of the OpenCL API from its preprocessed headers."""

import re
from dataclasses import dataclass

from wrappers import Function, Parameter


@dataclass(frozen=True)
class Api:
    core: list[Function]  # those with a slot in the loader's dispatch table
    extensions: list[Function]


def _split_parameters(text: str) -> list[str]:
    """Splits at the commas that are outside the parameters of a callback."""
    parts = [""]
    depth = 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip() not in ("", "void")]


def _classify(c_type: str, typedefs: dict[str, str]) -> str:
    if re.fullmatch(r"const char ?\*", c_type):
        return "STRING"
    while "*" not in c_type:
        if c_type == "cl_bitfield" or re.search(r"_info(_[a-z]+)?$", c_type):
            return "FLAGS"
        if c_type in ("cl_int", "int"):
            return "SIGNED"
        if c_type not in typedefs:
            return "UNSIGNED"
        c_type = typedefs[c_type]
    return "HANDLE"


def _parse_parameter(declaration: str, typedefs: dict[str, str]) -> Parameter:
    indirect = re.search(r"\( ?\* ?(\w+) ?\)", declaration) or re.search(r"(\w+) ?\[\w*\]$", declaration)
    if indirect:
        return Parameter(declaration, indirect[1], "HANDLE")
    plain = re.fullmatch(r"(.*[ *])(\w+)", declaration)
    if not plain:
        raise ValueError(f"cannot read the parameter '{declaration}'")
    return Parameter(declaration, plain[2], _classify(plain[1].strip(), typedefs))


def parse(preprocessed: str) -> Api:
    text = re.sub(r"\s+", " ", preprocessed)
    text = re.sub(r" ?__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    typedefs = {name: base.strip() for base, name in re.findall(r"typedef ([\w *]+?[ *])(\w+) ?;", text)}
    functions = {}
    for returns, name, parameters in re.findall(r"extern ([\w *]+?) ?\b(cl[A-Z]\w+) ?\(([^;]*)\) ?;", text):
        parsed = tuple(_parse_parameter(part, typedefs) for part in _split_parameters(parameters))
        functions[name] = Function(name, returns, parsed)

    table = re.search(r"struct _cl_icd_dispatch \{((?:[^{}]|\{[^{}]*\})*)\}", text)
    if not table:
        raise ValueError("the headers have no dispatch table")
    slots = set(re.findall(r"(\w+) ?;", table[1]))
    return Api(
        core=[function for name, function in functions.items() if name in slots],
        extensions=[function for name, function in functions.items() if name not in slots],
    )
