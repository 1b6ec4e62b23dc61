"""For each family of multimodal model: its real processor class, and a tiny model of random weights.

The vocabularies and chat templates are made up here, with the special tokens that each processor looks for.
"""

import json
from base64 import b64encode

import torch
import transformers as t
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

TEXT = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "vocab_size": 400}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 2, "pad_token_id": 0}
SEEING = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
SEEING |= {"image_size": 28, "patch_size": 14}
HEARING = {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 16, "num_mel_bins": 128}
QWEN_TEXT = TEXT | {"head_dim": 8, "rope_scaling": {"rope_type": "default", "mrope_section": [2, 1, 1]}}
QWEN_SEEING = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 16}


def tokenizer(*names, kind=t.PreTrainedTokenizerFast):
    """One token a byte. It begins each text with <s>, and has the token <NAME> as `NAME_token`."""
    own = {f"{name}_token": f"<{name}>" for name in names}
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {token: number for number, token in enumerate(["<pad>", "</s>", "<s>", *letters, *own.values()])}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 2)])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "bos_token": "<s>", "unk_token": "<pad>"}
    inputs = ["input_ids", "attention_mask"]
    return kind(tokenizer_object=core, extra_special_tokens=own, model_input_names=inputs, **special)


def template(**marks):
    """It writes each known part's mark, and passes over any other part."""
    parts = "{{ part.text if part.type == 'text' else " + json.dumps(marks) + ".get(part.type, '') }}"
    return "<s>{% for part in messages[0].content %}" + parts + "{% endfor %} Answer:"


def _omni(processor, config, seeing, hearing, text, patch_size):
    names = "image audio video vision_bos vision_eos audio_bos audio_eos".split()
    words = tokenizer(*names, kind=t.Qwen2TokenizerFast)
    chat = template(video="<vision_bos><video><vision_eos>", audio="<audio_bos><audio><audio_eos>")
    eyes = t.Qwen2VLImageProcessor(patch_size=patch_size), t.Qwen2VLVideoProcessor(patch_size=patch_size)
    ears = t.WhisperFeatureExtractor(feature_size=128, chunk_length=40)
    thinker = {f"{name}_token_id": getattr(words, f"{name}_token_id") for name in names[:3]}
    thinker |= {"vision_start_token_id": words.vision_bos_token_id, "audio_start_token_id": words.audio_bos_token_id}
    thinker |= {"audio_end_token_id": words.audio_eos_token_id, "seconds_per_chunk": 2}
    thinker |= {"vision_config": seeing, "audio_config": hearing | {"output_dim": 16}, "text_config": text}
    return processor(*eyes, ears, words, chat), config(thinker, enable_audio_output=False)


def qwen2_5_omni():
    processor, config = _omni(t.Qwen2_5OmniProcessor, t.Qwen2_5OmniConfig, QWEN_SEEING, HEARING, QWEN_TEXT, 14)
    return processor, t.Qwen2_5OmniForConditionalGeneration(config)


def qwen3_omni():
    seeing = QWEN_SEEING | {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    hearing = HEARING | {"downsample_hidden_size": 4, "n_window": 50}
    text = QWEN_TEXT | {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
    processor, config = _omni(t.Qwen3OmniMoeProcessor, t.Qwen3OmniMoeConfig, seeing, hearing, text, 16)
    return processor, t.Qwen3OmniMoeForConditionalGeneration(config)


def qwen2_5_vl():
    words = tokenizer("image", "video", "start", kind=t.Qwen2TokenizerFast)
    chat = template(video="<start><video>")
    processor = t.Qwen2_5_VLProcessor(t.Qwen2VLImageProcessor(), words, t.Qwen2VLVideoProcessor(), chat)
    ids = {"image_token_id": words.image_token_id, "video_token_id": words.video_token_id}
    config = t.Qwen2_5_VLConfig(QWEN_TEXT, QWEN_SEEING, vision_start_token_id=words.start_token_id, **ids)
    return processor, t.Qwen2_5_VLForConditionalGeneration(config)


def qwen2_audio():
    words = tokenizer("audio", "audio_bos", "audio_eos")
    chat = template(audio="<audio_bos><audio><audio_eos>")
    processor = t.Qwen2AudioProcessor(t.WhisperFeatureExtractor(feature_size=128), words, chat)
    return processor, t.Qwen2AudioForConditionalGeneration(t.Qwen2AudioConfig(HEARING, TEXT, words.audio_token_id))


def gemma3n():
    words = tokenizer("boi", "boa", "eoi", "image", "eoa", "audio")
    eyes = t.SiglipImageProcessor(size={"height": 64, "width": 64})
    chat = template(image="<image>", audio="<audio>")
    processor = t.Gemma3nProcessor(t.Gemma3nAudioFeatureExtractor(), eyes, words, chat, image_seq_length=4)
    text = TEXT | {"vocab_size_per_layer_input": 256, "hidden_size_per_layer_input": 4, "head_dim": 8, "laurel_rank": 2}
    text |= {"num_kv_shared_layers": 0, "activation_sparsity_pattern": [0.0], "vocab_size": len(words)}
    seeing = {"architecture": "test_resnet", "hidden_size": 96, "vocab_offset": words.eoi_token_id, "vocab_size": 2}
    hearing = {"hidden_size": 16, "conf_num_attention_heads": 2, "conf_num_hidden_layers": 1, "vocab_size": 2}
    hearing |= {"sscp_conv_channel_size": (4, 2), "vocab_offset": words.eoa_token_id}
    ids = {f"{name}_token_id": getattr(words, f"{name}_token_id") for name in ("image", "audio")}
    config = t.Gemma3nConfig(text, seeing, hearing, vision_soft_tokens_per_image=4, **ids)
    return processor, t.Gemma3nForConditionalGeneration(config)


def gemma3():
    words = tokenizer("boi", "eoi", "image")
    eyes = t.Gemma3ImageProcessor(size={"height": 28, "width": 28})
    processor = t.Gemma3Processor(eyes, words, template(image="<boi>"), image_seq_length=4)
    config = t.Gemma3Config(TEXT | {"head_dim": 8}, SEEING, 4, image_token_index=words.image_token_id)
    model = t.Gemma3ForConditionalGeneration(config)
    torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight)  # it may start as zeros
    return processor, model


def llava():
    words = tokenizer("image")
    eyes = t.CLIPImageProcessor(size={"shortest_edge": 28}, crop_size=28)
    processor = t.LlavaProcessor(eyes, words, 14, "default", template(image="<image>"), num_additional_image_tokens=1)
    return processor, t.LlavaForConditionalGeneration(t.LlavaConfig(SEEING, TEXT, words.image_token_id))


def idefics3():
    eyes = t.Idefics3ImageProcessor(size={"longest_edge": 28}, max_image_size={"longest_edge": 28})
    processor = t.Idefics3Processor(eyes, tokenizer(), 1, template(image="<image>"))
    config = t.Idefics3Config(image_token_id=processor.image_token_id, vision_config=SEEING, text_config=TEXT)
    return processor, t.Idefics3ForConditionalGeneration(config)


def mistral3():
    eyes = t.PixtralImageProcessor(size={"longest_edge": 56}, patch_size=14)
    marks = {"image_token": "<image>", "image_break_token": "<row>", "image_end_token": "<end>"}
    words = tokenizer("image", "row", "end")
    processor = t.PixtralProcessor(eyes, words, 14, 2, template(image="<image>"), **marks)
    config = t.Mistral3Config(
        SEEING | {"image_size": 56, "model_type": "pixtral"}, TEXT | {"head_dim": 8}, words.image_token_id
    )
    return processor, t.Mistral3ForConditionalGeneration(config)


def phi4():
    words = tokenizer("image", "audio", kind=t.GPT2TokenizerFast)
    eyes = t.Phi4MultimodalImageProcessorFast(dynamic_hd=1)
    chat = template(image="<image>", audio="<audio>")
    processor = t.Phi4MultimodalProcessor(eyes, t.Phi4MultimodalFeatureExtractor(), words, chat_template=chat)
    seeing = SEEING | {"image_size": 448, "image_token_id": words.image_token_id}
    hearing = dict.fromkeys(["hidden_size", "intermediate_size", "ext_pw_out_channel", "nemo_conv_channels"], 16)
    hearing |= {"depthwise_separable_out_channel": 16, "num_blocks": 1, "num_attention_heads": 2}
    hearing |= {"audio_token_id": words.audio_token_id, "initializer_range": 0.3}  # or the sound fades in the layers
    config = t.Phi4MultimodalConfig(**TEXT, eos_token_id=1, bos_token_id=2, vision_config=seeing, audio_config=hearing)
    return processor, t.Phi4MultimodalForCausalLM(config)


def _save_phi4_adapters(folder):
    import peft

    for name in ("vision-lora", "speech-lora"):
        adapter = peft.LoraConfig(r=2, target_modules=["qkv_proj"], init_lora_weights=False)
        peft.get_peft_model(phi4()[1], adapter).save_pretrained(folder / name)


def _save_voxtral(folder):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    special = [dict(entry) for entry in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    further = {24: "[AUDIO]", 25: "[BEGIN_AUDIO]", 34: "[TRANSCRIBE]"}
    for rank in range(len(special), 40):
        special.append({"rank": rank, "token_str": further.get(rank, f"<SPECIAL_{rank}>"), "is_control": True})
    spectrum = {"num_mel_bins": 128, "hop_length": 160, "window_size": 400}
    tekken = {
        "config": {"pattern": r"\S+|\s+", "default_vocab_size": 296, "default_num_special_tokens": 40, "version": "v7"},
        "vocab": [{"rank": n, "token_bytes": b64encode(bytes([n])).decode(), "token_str": None} for n in range(256)],
        "special_tokens": special,
        "audio": {"sampling_rate": 16000, "frame_rate": 12.5, "audio_encoding_config": spectrum, "chunk_length_s": 30},
    }
    (folder / "tekken.json").write_text(json.dumps(tekken))
    t.WhisperFeatureExtractor(feature_size=128, processor_class="VoxtralProcessor").save_pretrained(folder)
    hearing = {"hidden_size": 16, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = t.VoxtralConfig(hearing, TEXT | {"vocab_size": 296, "head_dim": 8}, audio_token_id=24)
    t.VoxtralForConditionalGeneration(config).save_pretrained(folder)


def save_tiny(family, folder):
    torch.manual_seed(0)
    if family == "voxtral":
        return _save_voxtral(folder)
    processor, model = globals()[family]()
    processor.save_pretrained(folder)
    model.save_pretrained(folder)
    if hasattr(processor, "image_processor"):  # the parts share one file, and each would replace the other's keys
        file = folder / "preprocessor_config.json"
        file.write_text(
            json.dumps(json.loads(processor.image_processor.to_json_string()) | json.loads(file.read_text()))
        )
    if family == "phi4":
        _save_phi4_adapters(folder)
