"""Writes tiny model folders with seeded random weights, each with what transformers computes from it in expected.json."""
import json
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

HERE = Path(__file__).parent
TEXTS = ["The cat sat on the mat.", "a dog", "", "The dog and the cat ran to the old mat and sat on it, " * 4, "a cat", "Dogs ran to a mat!"]
TEMPLATE = """{{ bos_token }}
{% for message in messages %}
    {% if message.role not in ['system', 'user', 'assistant'] %}
        {{ raise_exception('unknown role') }}
    {% endif %}
{{ message.role }}: {{ message.content | trim + eos_token }}
{% endfor %}
{% if add_generation_prompt %}assistant:{% endif %}
"""
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "attn_implementation": "eager"}


def save(folder: Path, files: dict[str, object]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content) + "\n")


class Exported(torch.nn.Module):
    """Takes its inputs in order, and a cache as one layer's keys and values."""

    def __init__(self, body: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.body, self.names = body, names

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        named = dict(zip(self.names[:3], inputs))
        if isinstance(self.body, transformers.LlamaForCausalLM):  # its own way to make the mask cannot be traced
            places = torch.arange(named["attention_mask"].shape[1])
            later = places[None] > places[-named["input_ids"].shape[1]:, None]
            named["attention_mask"] = (later | (named["attention_mask"][:, None, None] == 0)) * -1e9
        if len(inputs) <= 3:
            return (self.body(**named)[0],)
        out = self.body(**named, past_key_values=transformers.DynamicCache.from_legacy_cache((inputs[3:],)), use_cache=True)
        return out.logits, *out.past_key_values.to_legacy_cache()[0]


def export(body: torch.nn.Module, path: Path, inputs: dict[str, torch.Tensor], outputs: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    axes = {name: {0: "batch", 2 if "." in name else 1: f"{name}_length"} for name in [*inputs, *outputs]}
    torch.onnx.export(Exported(body, list(inputs)).eval(), tuple(inputs.values()), path, input_names=list(inputs), output_names=outputs,
                      dynamic_axes=axes, opset_version=17, dynamo=False)


def encoders() -> None:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.train_from_iterator(TEXTS, trainers.WordPieceTrainer(special_tokens=["[PAD]", "[UNK]", "[CLS]", "[SEP]"], show_progress=False))
    tokenizer.post_processor, tokenizer.decoder = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2)), decoders.WordPiece()
    sizes = SIZES | {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 32, "initializer_range": 0.5}
    config = transformers.BertConfig(**sizes, num_labels=1)
    shared = {"tokenizer.json": json.loads(tokenizer.to_str()), "config.json": {"model_type": "bert", "max_position_embeddings": 32}}

    def feeds(most: int, *texts: str) -> dict[str, torch.Tensor]:
        tokenizer.enable_truncation(most)
        e = tokenizer.encode(*texts)
        return {"input_ids": torch.tensor([e.ids]), "attention_mask": torch.tensor([e.attention_mask]), "token_type_ids": torch.tensor([e.type_ids])}

    body = transformers.BertModel(config).eval()
    export(body, HERE / "embedder/onnx/model.onnx", feeds(24, TEXTS[0]), ["last_hidden_state"])
    states = [body(**feeds(24, text))[0][0] for text in TEXTS]
    modules = [("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Normalize", "Normalize")]
    save(HERE / "embedder", shared | {
        "modules.json": [{"path": path, "type": f"sentence_transformers.models.{kind}"} for path, kind in modules],
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True}, "sentence_bert_config.json": {"max_seq_length": 24},
        "expected.json": [{"text": text, "tokens": len(each), "vector": torch.nn.functional.normalize(each.mean(0), dim=0).tolist()}
                          for text, each in zip(TEXTS, states)]})
    ranker = transformers.BertForSequenceClassification(config).eval()
    export(ranker, HERE / "ranker/model.onnx", feeds(32, TEXTS[0]), ["logits"])
    save(HERE / "ranker", shared | {"expected.json": [{"text": text, "score": ranker(**feeds(32, "a cat", text))[0].item()} for text in TEXTS]})


def generator() -> None:
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(prepend_scheme="first"), decoders.Metaspace()
    tokenizer.train_from_iterator([*TEXTS, "system: user\n"], trainers.BpeTrainer(special_tokens=["<unk>", "<s>", "</s>"], show_progress=False))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    sizes = SIZES | {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 400, "initializer_range": 0.5}
    body = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, num_key_value_heads=1)).eval()
    folder, ids = HERE / "generator", torch.tensor([[1, 5]])
    export(body, folder / "no_cache.onnx", {"input_ids": ids, "attention_mask": torch.ones_like(ids)}, ["logits"])
    export(body, folder / "model.onnx", {
        "input_ids": ids, "attention_mask": torch.ones(1, 5, dtype=torch.int64), "position_ids": torch.tensor([[3, 4]]),
        "past_key_values.0.key": torch.randn(1, 1, 3, 8), "past_key_values.0.value": torch.randn(1, 1, 3, 8),
    }, ["logits", "present.0.key", "present.0.value"])
    settings = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}
    chat = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **settings)
    messages = [{"role": "system", "content": " a cat "}, {"role": "user", "content": "a dog"}]
    expected = []
    requests: list[dict] = [{"prompt": text} for text in [*TEXTS, TEXTS[3] * 5]]
    for request in [*requests, {"messages": messages}]:
        prompt = tokenizer.encode(request["prompt"]).ids if "prompt" in request else chat.apply_chat_template(messages, add_generation_prompt=True)
        new = body.generate(torch.tensor([prompt]), max_new_tokens=24, do_sample=False, pad_token_id=0)[0, len(prompt):].tolist()
        before = prompt if "prompt" in request else []
        expected.append({"request": request | {"maxTokens": 24}, "completion": {
            "text": tokenizer.decode(before + new)[len(tokenizer.decode(before)):], "promptTokens": len(prompt), "tokens": len(new),
            "finish": "stop" if new[-1] == 2 else "length"}})
    save(folder, {"tokenizer.json": json.loads(tokenizer.to_str()), "tokenizer_config.json": settings,
                  "config.json": {"model_type": "llama", "max_position_embeddings": 400, "eos_token_id": 2}, "expected.json": expected})


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        encoders()
        generator()
