"""Writes tiny tokenizers with every kind of part, and what Hugging Face's tokenizers computes with them.

  make_tokenizers.py tokenizers.json.gz                     the tests' fixture
  make_tokenizers.py OUT --random 2000 [tokenizer.json...]  a wider comparison, for go test ./text -run Parts -cases OUT
"""
import argparse
import gzip
import json
import random
import struct
from collections.abc import Iterator
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

CORPUS = ["the cat sat on the mat, and then it's 12 o'clock.", "The hats and the cats don't care!", "café naïve 東京 мир  aaaa\n\n"] * 3
TEXTS = [
    "", " ", "the cat", "  The Cats, and   the hat's 1234!!  ", "a\r\n\r\n\tb \u00a0\u3000c\x85", "İ ΟΔΟΣ Straße cafe\u0301 café",
    "東京タワーｶﾞ３ мир 한글", "👩‍👧 ﬁ ① ½ \x00\x07\u200b\ufffd\u00ad", "<s> the<mask>  cat </s>  x[W] [W]x [W] NEW new", "--a--b- ▁x_y $5+(a)",
    "do not . I 'm WE'LL aaaaaaaaaaaaa", "a\u2e47b\u08e2c",
]
PARTS = [*"aAbehtcsß İıΣς.,!'-_$+^|()019٣²Ⅷ\n\r\t\x00\x0b\x1c\x7f\x85\u00a0\u00ad\u200b\u200d\u2028\u3000\ufeff\ufffd\ue000\u0378éÅÅſKﬁ½™Ⓐ东京タひーｶﾞ",
         *"\u0301\u0323\u0308\u0344\u093e\u094dकि\u0e33ก한ㄱㅏ\u1100\u1161\u11a8мЖع。，…▁Ġ👩🇳🇴\ufe0f\U00020000\U0002b820", " ", " ", "  ", "\r\n",
         "the", " the", " cat", "'s", "'LL", "<s>", "</s>", "<mask>", "[W]", "NEW", "new", "<0x41>", "##", "[CLS]", "<|endoftext|>", "<|user|>"]
PATTERNS = [
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"'(?i:[sdmt]|ll)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s",
    r" ?[^(\s|[.,!?…。，])]+", r"[\p{Han}]+|[\p{Lu}\p{Ll}\p{Lo}\p{M}&&[^\p{Han}]]+", r"\w+|[^\w\s]+", r"\d{,2}", r"^\s|\s$|\h\W",
    r"[!\"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[一-龥぀-ゟ]+|[\p{P}\p{S}]+", r"(?=(\d{3})+(?!\d))", r"[[:alpha:]]+|\x{3000}|(?m:a.)", r"\b",
]
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
SPECIAL = ["<unk>", "<s>", "</s>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def trained(model: models.Model, trainer: trainers.Trainer, splitter: pre_tokenizers.PreTokenizer) -> dict:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    tokenizer.train_from_iterator(CORPUS, trainer)
    return json.loads(tokenizer.to_str())["model"]


def vocabularies() -> dict[str, dict]:
    words, marked = pre_tokenizers.Whitespace(), pre_tokenizers.Metaspace()
    quiet = {"special_tokens": SPECIAL, "show_progress": False}
    bpe = trained(models.BPE(unk_token="<unk>"), trainers.BpeTrainer(vocab_size=70, **quiet), marked)
    unigram = trained(models.Unigram(), trainers.UnigramTrainer(vocab_size=60, unk_token="<unk>", **quiet), marked)
    with_bytes = bpe["vocab"] | {token: len(bpe["vocab"]) + i for i, token in enumerate(BYTES)}
    ends = {"end_of_word_suffix": "</w>", "continuing_subword_prefix": "##"}
    return {
        "bpe": bpe, "fused": bpe | {"fuse_unk": True}, "dropping": bpe | {"unk_token": None},
        "whole": bpe | {"ignore_merges": True, "merges": [" ".join(merge) for merge in bpe["merges"][:5]]},
        "fallback": bpe | {"vocab": with_bytes, "byte_fallback": True},
        "suffixed": trained(models.BPE(unk_token="<unk>", **ends), trainers.BpeTrainer(vocab_size=100, **ends, **quiet), words),
        "bytes": trained(models.BPE(), trainers.BpeTrainer(vocab_size=300, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **quiet),
                         pre_tokenizers.ByteLevel()),
        "wordpiece": trained(models.WordPiece(unk_token="<unk>", max_input_chars_per_word=12), trainers.WordPieceTrainer(vocab_size=90, **quiet), words),
        "wordlevel": trained(models.WordLevel(unk_token="<unk>"), trainers.WordLevelTrainer(**quiet), words),
        "unigram": unigram, "unigram fallback": unigram | {"vocab": unigram["vocab"] + [[token, -20.0] for token in BYTES], "byte_fallback": True},
    }


def charsmap(table: dict[str, str]) -> bytes:
    """A double-array trie that gives each node a block of 256 units to itself."""
    units, strings, blocks = [256 << 10] + [0] * 511, b"", {b"": 256}
    for key, value in table.items():
        path = key.encode()
        for end in range(1, len(path) + 1):
            at = blocks[path[:end - 1]] ^ path[end - 1]
            if path[:end] not in blocks:
                blocks[path[:end]] = len(units)
                units[at] = (at ^ len(units)) << 10 | path[end - 1]
                units += [0] * 256
        units[at] |= 1 << 8
        units[blocks[path]] = 1 << 31 | len(strings)
        strings += value.encode() + b"\0"
    return struct.pack(f"<I{len(units)}I", 4 * len(units), *units) + strings


def designs() -> Iterator[tuple[str, dict]]:
    n, p, d = normalizers, pre_tokenizers, decoders
    spell = p.ByteLevel(add_prefix_space=False, use_regex=False)
    for normalizer in [
        n.NFC(), n.NFD(), n.NFKC(), n.NFKD(), n.Lowercase(), n.Nmt(), n.StripAccents(), n.Strip(), n.Strip(left=False), n.Prepend("▁"),
        n.BertNormalizer(), n.BertNormalizer(lowercase=False), n.BertNormalizer(False, False, False, True), n.ByteLevel(),
        n.Replace("the", ""), n.Replace(Regex(" {2,}"), "▁"), n.Sequence([n.NFKD(), n.Sequence([n.StripAccents(), n.Lowercase()])]),
        n.Precompiled(charsmap({"ﬁ": "fi", "e\u0301": "é", "\r": " ", "\x07": "", "ｶ": "カ"})),
    ]:
        yield "bytes", {"normalizer": normalizer, "pre_tokenizer": spell, "decoder": d.ByteLevel()}
    for splitter in [
        p.BertPreTokenizer(), p.Whitespace(), p.WhitespaceSplit(), p.Digits(), p.Digits(True), p.CharDelimiterSplit("-"), p.UnicodeScripts(),
        p.FixedLength(3), p.ByteLevel(), p.ByteLevel(add_prefix_space=False), p.ByteLevel(use_regex=False),
        *(p.Metaspace("▁", scheme, split) for scheme in ("always", "first", "never") for split in (True, False)),
        *(p.Punctuation(behavior) for behavior in BEHAVIORS), *(p.Split("-", behavior, invert) for behavior in BEHAVIORS for invert in (True, False)),
        *(p.Split(Regex(pattern), "isolated") for pattern in PATTERNS), p.Sequence([p.WhitespaceSplit(), p.Metaspace("▁", "first")]),
    ]:
        yield "wordlevel", {"pre_tokenizer": splitter}
    template = processors.TemplateProcessing("<s>:1 $A:2 </s>", "$B:1 </s> </s>:3 $A", [("<s>", 1), ("</s>", 2)])
    for processor in [
        processors.BertProcessing(("</s>", 2), ("<s>", 1)), processors.RobertaProcessing(("</s>", 2), ("<s>", 1)), template,
        processors.RobertaProcessing(("</s>", 2), ("<s>", 1), False, False), processors.Sequence([processors.ByteLevel(trim_offsets=True), template]),
    ]:
        yield "bytes", {"pre_tokenizer": p.ByteLevel(add_prefix_space=False), "post_processor": processor, "decoder": d.ByteLevel()}
    llama = d.Sequence([d.Replace("▁", " "), d.ByteFallback(), d.Fuse(), d.Strip(" ", 1, 0)])
    yield "fallback", {"normalizer": n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")]), "decoder": llama}
    yield "unigram fallback", {"pre_tokenizer": p.Metaspace(), "decoder": llama}
    for model in ("bpe", "fused", "dropping", "whole", "unigram"):
        yield model, {"pre_tokenizer": p.Metaspace(), "decoder": d.Metaspace()}
    for decoder in [d.Metaspace("▁", "never"), d.CTC("<unk>", "▁"), d.CTC("a", "▁", False), d.Replace(Regex("[ae]+"), "_"), d.Strip("t", 2, 0)]:
        yield "bpe", {"pre_tokenizer": p.Metaspace(), "decoder": decoder}
    yield "suffixed", {"pre_tokenizer": p.Whitespace(), "decoder": d.BPEDecoder()}
    for cleanup in (True, False):
        yield "wordpiece", {"normalizer": n.BertNormalizer(), "pre_tokenizer": p.BertPreTokenizer(), "decoder": d.WordPiece(cleanup=cleanup)}


def assemble(model: dict, parts: dict) -> Tokenizer:
    tokenizer = Tokenizer.from_str(json.dumps({"model": model}))
    for role, part in parts.items():
        setattr(tokenizer, role, part)
    tokenizer.add_special_tokens(["<s>", AddedToken("</s>", rstrip=True), AddedToken("<mask>", lstrip=True)])
    tokenizer.add_tokens([AddedToken("[W]", single_word=True, normalized=False), AddedToken("NEW", normalized=True)])
    return Tokenizer.from_str(tokenizer.to_str())


def results(tokenizer: Tokenizer, texts: list[str], draw: random.Random) -> list[dict]:
    rows = []
    for text, pair, most in [*((text, None, 0) for text in texts), (TEXTS[2], TEXTS[3], 0), (TEXTS[3], None, 7), (TEXTS[3], TEXTS[10], 9)]:
        tokenizer.no_padding()
        tokenizer.enable_truncation(most or 1 << 30)
        encoding = tokenizer.encode(text, pair)
        sources = [pair if pair and index else text for index in encoding.sequence_ids]
        offsets = [[len(source[:at].encode()) for at in span] for source, span in zip(sources, encoding.offsets)]
        shuffled = draw.sample(encoding.ids, len(encoding.ids))[:8]
        rows.append({"text": text, "pair": pair, "most": most, "ids": encoding.ids, "types": encoding.type_ids, "offsets": offsets,
                     "decoded": tokenizer.decode(encoding.ids), "shuffled": shuffled, "all": tokenizer.decode(shuffled, skip_special_tokens=False)})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--random", type=int, default=0)
    args, draw, known = parser.parse_intermixed_args(), random.Random(0), vocabularies()
    texts = TEXTS + ["".join(draw.choices(PARTS, k=draw.randint(1, 12))) for _ in range(args.random)]
    cases = []
    for model, parts in designs():
        tokenizer = assemble(known[model], parts)
        cases.append({"model": model, "file": json.loads(tokenizer.to_str()) | {"model": None}, "rows": results(tokenizer, texts, draw)})
    for path in args.files:
        file = json.loads(path.read_text())
        known[str(path)] = file["model"]
        cases.append({"model": str(path), "file": file | {"model": None}, "rows": results(Tokenizer.from_file(str(path)), texts, draw)})
    args.out.write_bytes(gzip.compress(json.dumps({"models": known, "cases": cases}).encode(), mtime=0))


if __name__ == "__main__":
    main()
