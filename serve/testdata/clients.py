"""Drives a real `gerun serve` with tritonclient and openai: clients.py GERUN, from the repository's root."""

import contextlib
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import numpy as np
import openai
import tritonclient.grpc as triton_grpc
import tritonclient.http as triton_http
from tritonclient.utils import InferenceServerException

KEY = "a-key-for-this-test"
DIGITS = Path("examples/digits")
TOTAL = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape { dim { size: 1 } } } } }
node { name: "before" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: 1 } } } } }
node { name: "y" op: "AddV2" input: "x" input: "before" }
"""


def auth() -> dict[str, str]:
    """Is new each time, since the HTTP client adds its own headers to what it is given."""
    return {"authorization": f"Bearer {KEY}"}


@contextlib.contextmanager
def serving(path: Path, *flags: str) -> Iterator[tuple[subprocess.Popen, str, str]]:
    """Yields a server with its two addresses, and expects it to end well at SIGTERM."""
    command = [sys.argv[1], "serve", str(path), "--listen", "0", "--grpc-listen", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, "GERUN_API_KEY": KEY}) as server:
        try:
            assert server.stderr
            addresses = (line["address"] for line in map(json.loads, server.stderr) if line["msg"] == "listening")
            yield server, next(addresses), next(addresses)
            if server.poll() is None:
                server.send_signal(signal.SIGTERM)
            assert server.wait(timeout=20) == 0
        finally:
            server.kill()


def expect_refusal(cause: str, call: Callable[[], object]) -> None:
    try:
        call()
    except (InferenceServerException, openai.APIStatusError) as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"nothing was refused for {cause}")


def float_input(triton: ModuleType, name: str, value: np.ndarray, **options: bool) -> object:
    tensor = triton.InferInput(name, list(value.shape), "FP32")
    tensor.set_data_from_numpy(value.astype(np.float32), **options)
    return tensor


def check_digits(triton: ModuleType, address: str, **options: bool) -> None:
    with triton.InferenceServerClient(address) as client:
        assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("digits", "3", headers=auth())
        assert not client.is_model_ready("digits", "4", headers=auth())
        assert "binary_tensor_data" in str(client.get_server_metadata(headers=auth()))
        assert "probabilities" in str(client.get_model_metadata("digits", headers=auth()))
        assert "READY" in str(client.get_model_repository_index(headers=auth()))
        seven = np.load(DIGITS / "seven.npy").reshape(1, 8, 8, 1)
        image = [float_input(triton, "image", seven, **options)]
        assert client.infer("digits", image, headers=auth()).as_numpy("digit").tolist() == [7]
        compress = {"compression_algorithm" if triton is triton_grpc else "request_compression_algorithm": "gzip"}
        only = client.infer("digits", image, outputs=[triton.InferRequestedOutput("probabilities")], headers=auth(), **compress)
        assert only.as_numpy("probabilities").argmax() == 7 and only.as_numpy("digit") is None
        expect_refusal("key", lambda: client.infer("digits", image))
        expect_refusal('"image" must be', lambda: client.infer("digits", [float_input(triton, "image", seven[0])], headers=auth()))


def check_sequences(http: str, grpc: str) -> None:
    with triton_http.InferenceServerClient(http) as client:
        x = [float_input(triton_http, "x", np.array([2]))]
        steps = [client.infer("total", x, sequence_id=1, sequence_start=i == 0, sequence_end=i == 2, headers=auth()) for i in range(3)]
        assert [step.as_numpy("y")[0] for step in steps] == [2, 4, 6]
    answers: queue.Queue = queue.Queue()
    with triton_grpc.InferenceServerClient(grpc) as client:
        client.start_stream(lambda result, error: answers.put(error or result.as_numpy("y")[0]), headers=auth())
        for i in range(3):
            client.async_stream_infer("total", [float_input(triton_grpc, "x", np.array([3]))], sequence_id="a", sequence_start=i == 0)
        assert [answers.get(timeout=20) for _ in range(3)] == [3, 6, 9]


def check_openai(address: str) -> None:
    client = openai.OpenAI(base_url=f"http://{address}/v1", api_key=KEY, max_retries=0)
    assert [model.id for model in client.models.list()] == ["digits", "embedder", "generator"]
    packed = client.embeddings.create(model="embedder", input=["a cat", "a dog"])
    plain = client.embeddings.create(model="embedder", input=["a cat", "a dog"], encoding_format="float")
    assert packed.usage.total_tokens > 0 and np.allclose([e.embedding for e in packed.data], [e.embedding for e in plain.data])
    whole = client.completions.create(model="generator", prompt="a cat", max_tokens=6, temperature=0)
    parts = client.completions.create(model="generator", prompt="a cat", max_tokens=6, temperature=0, stream=True)
    assert whole.choices[0].text and whole.choices[0].text == "".join(part.choices[0].text for part in parts)
    chat = {"model": "generator", "messages": [{"role": "user", "content": "a cat"}], "max_tokens": 6, "seed": 1}
    reply = client.chat.completions.create(**chat)
    *chunks, last = client.chat.completions.create(**chat, stream=True, stream_options={"include_usage": True})
    assert reply.choices[0].message.content == "".join(chunk.choices[0].delta.content for chunk in chunks)
    assert chunks[-1].choices[0].finish_reason == reply.choices[0].finish_reason and last.usage == reply.usage
    expect_refusal("no model", lambda: client.embeddings.create(model="other", input="a"))


def check_draining(server: subprocess.Popen, address: str) -> None:
    """A request that has begun is answered after SIGTERM."""
    body = json.dumps({"inputs": [{"name": "x", "datatype": "FP32", "shape": [1], "data": [4]}]}).encode()
    host, port = address.rsplit(":", 1)
    with socket.create_connection((host, int(port)), timeout=20) as connection, connection.makefile("rb") as answer:
        head = ["POST /v2/models/total/infer HTTP/1.1", f"Host: {address}", f"Authorization: Bearer {KEY}", f"Content-Length: {len(body)}"]
        connection.sendall("\r\n".join([*head, "Expect: 100-continue", "", ""]).encode())
        assert b"100" in answer.readline()
        server.send_signal(signal.SIGTERM)
        assert server.stderr and any("draining" in line for line in server.stderr)
        connection.sendall(body)
        assert b'"data":[4]' in answer.read()
    server.wait(timeout=20)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        models, total = Path(scratch, "models"), Path(scratch, "total.pbtxt")
        (models / "digits/3").mkdir(parents=True)
        shutil.copy(DIGITS / "model.pb", models / "digits/3/model.graphdef")
        for name in ("embedder", "generator"):
            shutil.copytree(Path("text/testdata", name), models / name)
        with serving(models) as (_, http, grpc):
            check_digits(triton_http, http)
            check_digits(triton_http, http, binary_data=False)
            check_digits(triton_grpc, grpc)
            check_openai(http)
        total.write_text(TOTAL)
        with serving(total, "--output", "y", "--carry", "y=before") as (server, http, grpc):
            check_sequences(http, grpc)
            check_draining(server, http)
    print("tritonclient, over HTTP and gRPC, and openai were served")


if __name__ == "__main__":
    main()
