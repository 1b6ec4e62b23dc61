"""Tune a small text model on a release's answers, then on its ranked pairs, and rank each stage with a constant answer.

    pip install 'mme-emotion[build]' trl
    python tune.py RELEASE TASK [MODEL]

It writes into tuning/. docs/generate.md has the steps before it, and a result.
"""

import sys
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from rapidfuzz import fuzz, process
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from curation import rank_models, run_model, score
from curation.cli import main as mme_emotion

OUT = Path("tuning")
TUNED_LAYERS = 10  # the last ones, which about halves the time on a CPU
SETTINGS = {
    "num_train_epochs": 1,
    "per_device_train_batch_size": 1,
    "gradient_accumulation_steps": 4,
    "gradient_checkpointing": False,
    "bf16": torch.cuda.is_available() and torch.cuda.is_bf16_supported(),
    "save_strategy": "no",
    "report_to": "none",
}


def exported(release: str, task: str, form: str, file: str) -> Dataset:
    mme_emotion(["export", release, str(OUT), "--task", task, "--format", form, "--text-only"], standalone_mode=False)
    return Dataset.from_json(str(OUT / file))


def tuned(start: str, name: str, trainer: Any, config: Any, examples: Dataset, learning_rate: float) -> str:
    model = AutoModelForCausalLM.from_pretrained(start, dtype=torch.float32).requires_grad_(False)
    model.base_model.layers[-TUNED_LAYERS:].requires_grad_(True)
    settings = config(str(OUT / name), learning_rate=learning_rate, **SETTINGS)
    tuning = trainer(
        model, args=settings, train_dataset=examples, processing_class=AutoTokenizer.from_pretrained(start)
    )
    torch.set_float32_matmul_precision("medium")  # about twice as fast on a CPU that has bfloat16
    tuning.train()
    torch.set_float32_matmul_precision("highest")
    tuning.save_model()
    return str(OUT / name)


def main(release: str, task: str, model: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    chats = exported(release, task, "chat", "train.jsonl")
    pairs = exported(release, task, "preferences", "train-preferences.jsonl")
    # As a prompt and a completion, only the answer counts in the loss.
    answers = Dataset.from_list([{"prompt": [asked], "completion": [reply]} for asked, reply in chats["messages"]])
    stages = {"untuned": model}
    stages["answers"] = tuned(model, "answers", SFTTrainer, SFTConfig, answers, 3e-4)
    stages["answers and pairs"] = tuned(stages["answers"], "pairs", DPOTrainer, DPOConfig, pairs, 1e-5)

    texts = [reply["content"] for _, reply in chats["messages"]]
    typical = texts[process.cdist(texts, texts, scorer=fuzz.ratio).sum(axis=1).argmax()]
    models: dict[str, Any] = {name: {"model": folder, "local": True} for name, folder in stages.items()}
    models["a constant from train"] = {"function": lambda prompt: typical}
    results = {}
    for name, where in models.items():
        run = run_model(release, **where, tasks=[task], modalities="transcript", max_tokens=50, out=None)
        results[name] = score(release, run["predictions"], tasks=[task], bertscore=False)
    print(rank_models(results, out=OUT / "leaderboard.html")["markdown"])


if __name__ == "__main__":
    main(*sys.argv[1:])
