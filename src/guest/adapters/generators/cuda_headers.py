"""Reads CUPTI's headers: the callback id of each CUDA function, and the struct that holds its arguments."""

import re
from dataclasses import dataclass
from pathlib import Path

DOMAINS = {"runtime": "generated_cuda_runtime_api_meta.h", "driver": "generated_cuda_meta.h"}


@dataclass(frozen=True)
class Callback:
    domain: str
    symbol: str  # such as cudaMemcpy_ptds_v7000
    members: dict[str, str]  # their types, by name; empty where the headers have no struct

    @property
    def name(self) -> str:
        """As the program spells it."""
        return re.sub(r"^__|_v\d+|_pt(sz|ds)", "", self.symbol)

    @property
    def constant(self) -> str:
        return f"CUPTI_{self.domain.upper()}_TRACE_CBID_{self.symbol}"

    @property
    def has_thread_stream(self) -> bool:
        """Whether its default stream is the thread's own."""
        return bool(re.search("_pt(sz|ds)", self.symbol))

    def first_of(self, *names: str) -> str:
        return next((name for name in names if name in self.members), "")


def read_members(body: str) -> dict[str, str]:
    return {name: " ".join(kind.split()) for kind, name in re.findall(r"([^;]*?)(\w+)\s*;", body)}


def read(directory: Path) -> list[Callback]:
    callbacks = []
    for domain, meta in DOMAINS.items():
        structs = re.findall(r"struct (\w+)_params_st\s*\{(.*?)\}", (directory / meta).read_text("utf-8"), re.DOTALL)
        bodies = dict(structs)
        ids = (directory / f"cupti_{domain}_cbid.h").read_text("utf-8")
        for symbol in re.findall(r"_TRACE_CBID_(_*cu\w+)\s*=", ids):
            callbacks.append(Callback(domain, symbol, read_members(bodies.get(symbol, ""))))
    return callbacks
