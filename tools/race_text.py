"""Times package text beside its peers, and prints gerun's time as a share of theirs. Run it from the project's root.

  race_text.py tokenize FOLDER...   against Hugging Face's tokenizers, on one thread, on the paragraphs of docs/
  race_text.py generate MODEL.onnx  against a loop on ONNX Runtime: 64 greedy tokens after a prompt of 16
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PROMPT, NEW_TOKENS = list(range(1, 17)), 64


def seconds(work: Callable[[], object], times: int) -> float:
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times


def race(args: argparse.Namespace, name: str, benchmark: str, times: int, peer: Callable[[], object], settings: dict[str, str]) -> str:
    """Takes turns, compares the best round of each, and returns what the Go benchmark last printed."""
    command = [args.binary, "-test.run=^$", f"-test.bench=^Benchmark{benchmark}$", f"-test.benchtime={times}x"]
    ours, theirs = [], []
    for _ in range(args.rounds):
        printed = subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE, text=True).stdout
        ours.append(float(re.findall(r"([\d.]+) ns/op", printed)[0]) / 1e9)
        theirs.append(seconds(peer, times))
    print(f"{name}: gerun {min(ours) * 1e3:.1f} ms, peer {min(theirs) * 1e3:.1f} ms, ratio {min(ours) / min(theirs):.2f}")
    return printed


def tokenize(args: argparse.Namespace, folder: Path, scratch: Path) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    from tokenizers import Tokenizer

    content = "\n\n".join(page.read_text() for page in sorted(Path("docs").glob("*.md")))
    (scratch / "input").write_text(content)
    tokenizer, paragraphs = Tokenizer.from_file(str(folder / "tokenizer.json")), content.split("\n\n")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    settings = {"GERUN_TEXT_FOLDER": str(folder), "GERUN_TEXT_INPUT": str(scratch / "input"), "GOMAXPROCS": "1"}
    race(args, f"{folder.name}, {len(content.encode())} bytes", "Encode", 5, lambda: tokenizer.encode_batch(paragraphs), settings)


def generate(args: argparse.Namespace, model: Path, scratch: Path) -> None:
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    session = onnxruntime.InferenceSession(model, options)
    shapes = {each.name: each.shape for each in session.get_inputs()}
    cache = [name for name in shapes if name.startswith("past_key_values.")]
    outputs = ["logits", *(name.replace("past_key_values", "present") for name in cache)]

    def loop() -> list[int]:
        feeds = {name: np.zeros((1, shapes[name][1], 0, shapes[name][3]), np.float32) for name in cache}
        ids, past = list(PROMPT), 0
        for _ in range(NEW_TOKENS):
            step = {"input_ids": [ids[past:]], "attention_mask": [[1] * len(ids)], "position_ids": [range(past, len(ids))]}
            logits, *present = session.run(outputs, feeds | {name: np.array(rows, np.int64) for name, rows in step.items() if name in shapes})
            feeds, past = dict(zip(cache, present)), len(ids)
            ids.append(int(logits[0, -1].argmax()))
        return ids[len(PROMPT):]

    # Each token is spelled as its id and none ends the text, so any decoder will do, with or without a tokenizer of its own.
    vocabulary = {str(token): token for token in range(session.get_outputs()[0].shape[-1])}
    tokenizer = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": {"type": "WordLevel", "vocab": vocabulary}}
    (scratch / "tokenizer.json").write_text(json.dumps(tokenizer))
    shutil.copy(model, scratch / "model.onnx")
    want = loop()
    settings = {"GERUN_TEXT_FOLDER": str(scratch), "GOMAXPROCS": str(args.threads)}
    printed = race(args, f"{NEW_TOKENS} tokens on {args.threads} threads", "Generate", 1, loop, settings)
    got = [int(token) for token in re.findall(r"text: (.*)", printed)[0].split()]
    print(f"gerun gave {len(got)} tokens, of which {sum(a == b for a, b in zip(got, want))} are the peer's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["tokenize", "generate"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="for generate")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", help="what go test -c ./text built (default: build it)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not args.binary:
            args.binary = f"{scratch}/text.test"
            subprocess.run(["go", "test", "-c", "-o", args.binary, "./text"], check=True)
        for path in args.paths:
            {"tokenize": tokenize, "generate": generate}[args.task](args, path, Path(scratch))


if __name__ == "__main__":
    main()
