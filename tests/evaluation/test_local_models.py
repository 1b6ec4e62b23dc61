"""Models in this process: a real one for text, and a tiny one of each multimodal family."""

import io

import numpy as np
import pytest
import soundfile

from curation import InputError
from curation.core.engine.cache import Cache
from curation.core.engine.models import Checkpoint, find_model
from curation.measures.clients.exchange import Request
from helpers import cli, ffmpeg

TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FAMILIES = {
    **dict.fromkeys(["qwen2_5_omni", "qwen3_omni", "gemma3n", "phi4"], ("video", "audio")),
    **dict.fromkeys(["qwen2_5_vl", "gemma3", "llava", "idefics3", "mistral3"], ("video",)),
    **dict.fromkeys(["qwen2_audio", "voxtral"], ("audio",)),
}


def tones(*parts):
    """A WAV file, from each part's hertz and seconds."""
    file, waves = io.BytesIO(), [np.sin(np.arange(seconds * 16000) * hertz * np.pi / 8000) for hertz, seconds in parts]
    soundfile.write(file, np.concatenate(waves) / 2, 16000, format="WAV", subtype="PCM_16")
    return file.getvalue()


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """They differ in their second half alone."""
    folder = tmp_path_factory.mktemp("videos")
    for name in ("red", "blue"):
        ffmpeg("-f", "lavfi", "-i", f"testsrc=s=64x64:r=4:d=2,fade=out:4:1:color={name}", folder / f"{name}.mp4")
    return [(folder / f"{name}.mp4").read_bytes() for name in ("red", "blue")]


def tiny(family, folder):
    from curation.measures.clients.local import LocalModel
    from tiny_models import save_tiny

    save_tiny(family, folder)
    return LocalModel(Checkpoint("tiny", "", folder), {"max_tokens": 1})


def logits(model, request):
    seen = []
    hook = model._model.register_forward_hook(lambda _, __, output: seen.append(output.logits[0, -1].tolist()))
    model.answer(request)
    hook.remove()
    return seen[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_change_of_the_sound_or_the_picture_changes_the_logits(family, videos, tmp_path):
    model, takes = tiny(family, tmp_path), FAMILIES[family]
    for lacking in {"video", "audio"} - set(takes):
        with pytest.raises(InputError, match=f"takes no {lacking}.*--modalities {takes[0]},"):
            model.require(["video", "audio"])
    assert "_model" not in vars(model)

    def asking(video=videos[0], audio=tones((200, 2)), shown=takes):  # noqa: B008
        return Request(
            "Which?", video if "video" in shown else None, (0.5, 1.5), 64, audio if "audio" in shown else None
        )

    usual = logits(model, asking())
    assert usual == logits(model, asking()) != logits(model, asking(shown=()))
    assert (logits(model, asking(video=videos[1])) != usual) == ("video" in takes)
    assert (logits(model, asking(audio=tones((3000, 2)))) != usual) == ("audio" in takes)
    assert model._inputs.of(asking())[0]["input_ids"][0].tolist().count(model._inputs.tokenizer.bos_token_id) == 1
    if "audio" in takes:  # longer than any of these extractors takes at once
        low, high = (asking(audio=tones((200, 41), (hertz, 1)), shown=["audio"]) for hertz in (200, 3000))
        assert logits(model, low) != logits(model, high)


def test_phi4_gets_the_adapter_for_its_medium(videos, tmp_path):
    model = tiny("phi4", tmp_path)
    layer = model._model.model.layers[0].self_attn.qkv_proj
    for video, audio, adapter in ((videos[0], tones((200, 1)), "video"), (None, tones((200, 1)), "audio")):
        model.answer(Request("?"))
        assert layer.disable_adapters
        model.answer(Request("?", video, (0.5,), audio=audio))
        assert (layer.active_adapters, layer.disable_adapters) == ([adapter], False)


def test_qwen_is_told_the_frames_rate(videos, tmp_path):
    tensors, _ = tiny("qwen2_5_vl", tmp_path)._inputs.of(Request("?", videos[0], (0.5, 1.5), 64))
    assert tensors["second_per_grid_ts"].tolist() == [2]  # two frames, at one a second


def test_a_text_model_answers_and_stops_a_run_that_would_show_it_media(release, here):
    from curation.measures.clients.local import LocalModel

    stopped = cli("run", release, "--local", "--model", TEXT_MODEL)
    assert "takes no video and no audio" in stopped.stderr and "--modalities transcript" in stopped.stderr
    model = LocalModel(find_model(TEXT_MODEL, here, None, Cache(here)), {"max_tokens": 8})
    assert "Paris" in model.answer(Request("What is the capital of France?")).text
