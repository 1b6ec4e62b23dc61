"""Models in this process: a real one for text, and for sound a tiny one with random weights."""

import io

import numpy as np
import pytest
import soundfile

from curation import InputError
from curation.core.engine.cache import Cache
from curation.core.engine.models import Checkpoint, find_model
from curation.measures.clients.exchange import Request

TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tone(hertz):
    file = io.BytesIO()
    soundfile.write(file, np.sin(np.arange(8000) * hertz * np.pi / 8000) / 2, 16000, format="WAV", subtype="PCM_16")
    return file.getvalue()


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return find_model(TEXT_MODEL, folder, None, Cache(folder))


def test_a_text_model_answers_and_refuses_sound_and_picture(checkpoint):
    from curation.measures.clients.local import LocalModel

    model = LocalModel(checkpoint, {"max_tokens": 8})
    assert model.takes == set()
    for request, kind in ((Request("?", audio=tone(200)), "audio"), (Request("?", b"mp4", (0.5,)), "video")):
        with pytest.raises(InputError, match=f"takes no {kind}"):
            model.answer(request)
    assert "Paris" in model.answer(Request("What is the capital of France?")).text


def test_an_audio_language_model_hears_the_clip(checkpoint, tmp_path):
    import torch
    import transformers

    from curation.measures.clients.local import LocalModel

    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.name, revision=checkpoint.revision)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>"]})
    processor = transformers.Qwen2AudioProcessor(transformers.WhisperFeatureExtractor(), tokenizer)
    processor.save_pretrained(tmp_path)
    layers = {"num_hidden_layers": 1, "num_attention_heads": 1, "num_key_value_heads": 1, "initializer_range": 1.0}
    config = transformers.Qwen2AudioConfig(
        {"d_model": 8, "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 8, "num_mel_bins": 80},
        {"hidden_size": 8, "intermediate_size": 8, "vocab_size": len(tokenizer), **layers},
        audio_token_index=processor.audio_token_id,
    )
    torch.manual_seed(0)
    transformers.Qwen2AudioForConditionalGeneration(config).save_pretrained(tmp_path)

    model, heard = LocalModel(Checkpoint("tiny", "", tmp_path), {"max_tokens": 3}), []
    assert model.takes == {"audio"}
    model._loaded[1].audio_tower.register_forward_hook(lambda _, given, __: heard.append(given[0]))
    low, _, silent = (model.answer(Request("Describe it.", audio=sound)) for sound in (tone(200), tone(3000), None))
    pitches = [int(spectrum[0, :, 20].argmax()) for spectrum in heard]
    assert len(pitches) == 2 and pitches[0] < 10 < 40 < pitches[1]
    assert (low.input_tokens > silent.input_tokens + 12, low.output_tokens) == (True, 3)
