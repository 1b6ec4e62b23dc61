"""The few figures by which `dvc exp show` and `dvc metrics` compare builds. metrics.json has all the others."""

from collections.abc import Mapping
from typing import Any


def headline_figures(metrics: Mapping[str, Any]) -> dict[str, Any]:
    scored = [task for task in metrics.get("tasks", {}).values() if "majority" in task]
    alphas = [panel["alpha_kept"] for panel in metrics.get("agreement", {}).values() if panel["alpha_kept"] is not None]
    figures = {
        "verdict": metrics["verdict"],
        "items": metrics["items"],
        "warnings": list(metrics.get("gates", {}).values()).count("warn"),
        "lowest_alpha": min(alphas, default=None),
        "constant_lead": max((round(task["majority"] - task["chance"], 4) for task in scored), default=None),
        "fingerprint": metrics.get("fingerprint"),
    }
    return {name: value for name, value in figures.items() if value is not None}
