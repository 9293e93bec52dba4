"""Reads a list of [devices, slices, flags] from a file, and prints whether MaxText makes each mesh.

Importing MaxText takes all its dependencies, so only the functions that make the mesh are loaded.
"""

import ast
import json
import pathlib
import sys
from types import SimpleNamespace
from typing import Any

import numpy
from jax.experimental import mesh_utils

SOURCE = pathlib.Path(sys.argv[2]) / "src/maxtext"


def load(file: str, names: list[str], **scope: Any) -> SimpleNamespace:
    tree = ast.parse((SOURCE / file).read_text())
    tree.body = [node for node in tree.body if getattr(node, "name", None) in names]
    exec(compile(tree, file, "exec"), scope)
    return SimpleNamespace(**scope)


def defaults() -> dict[str, Any]:
    pairs = (line.split("#")[0].partition(":") for line in (SOURCE / "configs/base.yml").open())
    wanted = ((key, text) for key, _, text in pairs if key.endswith("_parallelism") or key == "mesh_axes")
    return {key: ast.literal_eval(text.strip()) for key, text in wanted if key.startswith(("ici_", "dcn_", "mesh_"))}


max_utils = load("utils/max_utils.py", ["fill_unspecified_mesh_axes", "is_valid_custom_mesh"], np=numpy)
quiet = SimpleNamespace(log=lambda *_: None)
maxtext = load(
    "utils/maxtext_utils.py", ["create_device_mesh"], np=numpy, mesh_utils=mesh_utils, max_utils=max_utils, max_logging=quiet
)
OFF = ["subslice_shape", "allow_split_physical_axes", "custom_mesh", "optimize_mesh_for_tpu_v6e"]


def is_made(each: int, slices: int, flags: dict[str, int]) -> bool:
    config = SimpleNamespace(**(defaults() | flags | dict.fromkeys(OFF, "")), num_slices=slices)
    devices = [
        SimpleNamespace(id=number, slice_index=number // each, process_index=0, platform="cpu", device_kind="cpu")
        for number in range(each * slices)
    ]
    try:
        return bool(maxtext.create_device_mesh(config, devices).size == len(devices))
    except AssertionError:
        return False


with open(sys.argv[1]) as file:
    print(json.dumps([is_made(*case) for case in json.load(file)]))
