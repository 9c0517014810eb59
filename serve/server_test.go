package serve_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/serve"
	pb "github.com/gerun/gerun/serve/internal/inferencepb"
)

const (
	float  = `attr { key: "dtype" value { type: DT_FLOAT } }`
	inputX = `node { name: "x" op: "Placeholder" ` + float + ` attr { key: "shape" value { shape { dim { size: -1 } } } } }`
	// total adds x to a state, and softmax mixes the rows of x.
	total   = inputX + `node { name: "before" op: "Placeholder" ` + float + ` attr { key: "shape" value { shape { dim { size: 1 } } } } } node { name: "y" op: "AddV2" input: "x" input: "before" }`
	softmax = inputX + `node { name: "y" op: "Softmax" input: "x" }`
	reader  = `node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } } node { name: "y" op: "ReadFile" input: "x" }`
)

func times(factor int) string {
	return inputX + fmt.Sprintf(`node { name: "k" op: "Const" %s attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: %d } } } }
		node { name: "y" op: "Mul" input: "x" input: "k" }`, float, factor)
}

// rig is a server on a folder of its own.
type rig struct {
	*serve.Server
	t      *testing.T
	dir    string
	http   *httptest.Server
	writes int
}

func newRig(t *testing.T, files map[string]string, options ...serve.Option) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	for name, content := range files {
		r.write(name, content)
	}
	r.start(r.dir, options...)
	return r
}

func (r *rig) start(path string, options ...serve.Option) {
	server, err := serve.New(r.t.Context(), path, append([]serve.Option{serve.ReloadEvery(0)}, options...)...)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Server, r.http = server, httptest.NewUnstartedServer(server)
	r.http.EnableHTTP2 = true
	r.http.StartTLS()
	r.t.Cleanup(server.Close)
	r.t.Cleanup(r.http.Close)
}

// write gives each file a time of its own, since a file system's clock may be coarse.
func (r *rig) write(name, content string) {
	path := filepath.Join(r.dir, name)
	r.writes++
	op.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	op.Check(os.WriteFile(path, []byte(content), 0o600))
	op.Check(os.Chtimes(path, time.Time{}, time.Unix(int64(r.writes), 0)))
}

// call posts a body, or with none gets. The headers are names and values in turn.
func (r *rig) call(path, body string, headers ...string) (int, string) {
	request := op.Must(http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.http.URL+path, strings.NewReader(body)))
	if body == "" {
		request.Method = http.MethodGet
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := op.Must(r.http.Client().Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(op.Must(io.ReadAll(response.Body)))
}

func (r *rig) expect(code int, want, path, body string, headers ...string) {
	r.t.Helper()
	if got, answer := r.call(path, body, headers...); got != code || !strings.Contains(answer, want) {
		r.t.Errorf("%s with %.200q gave %d %s, want %d and %s", path, body, got, answer, code, want)
	}
}

func ask(x int, parameters string) string {
	return fmt.Sprintf(`{"parameters": {%s}, "inputs": [{"name": "x", "datatype": "FP32", "shape": [1], "data": [%d]}]}`, parameters, x)
}

const infer = "/v2/models/m/infer"

func TestVersionsMetadataAndBinaryTensors(t *testing.T) {
	r := newRig(t, map[string]string{"m/2/model.pbtxt": times(2), "m/10/model.pbtxt": times(10), "m/config.pbtxt": "", "flat.pbtxt": times(3), "bad.onnx": "?"})
	r.expect(200, `"model_version":"10","outputs":[{"name":"y","datatype":"FP32","shape":[1],"data":[70]}]`, infer, ask(7, ""))
	r.expect(200, "[14]", "/v2/models/m/versions/2/infer", ask(7, ""))
	r.expect(200, "[21]", "/v2/models/flat/infer", ask(7, ""))
	r.expect(200, `"versions":["2","10"],"platform":"tensorflow_graphdef","inputs":[{"name":"x","datatype":"FP32","shape":[-1]}]`, "/v2/models/m", "")
	r.expect(503, "did not load", "/v2/models/bad/ready", "")
	r.expect(404, "no version", "/v2/models/m/versions/3/ready", "")
	r.expect(404, "no model", "/v2/models/..%2Fm/ready", "")
	r.expect(404, "no route", "/debug/vars", "")
	header := `{"parameters": {"binary_data_output": true}, "inputs": [{"name": "x", "datatype": "FP32", "shape": [1], "parameters": {"binary_data_size": 4}}]}`
	r.expect(200, `{"binary_data_size":4}}]}`+"\x00\x00\x20\x41", infer, header+"\x00\x00\x80\x3f", "Inference-Header-Content-Length", fmt.Sprint(len(header)))
	r.expect(200, `gerun_serve_requests_total{model="m",status="200"} 4`, "/metrics", "")
}

func TestAClientsMistakeIsNamed(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(2)}, serve.WithLimits(serve.Limits{BodyBytes: 1000}))
	for body, want := range map[string]string{
		"{": "JSON", "{}": `\"x\" needs a value`, `{"outputs": [{"name": "z"}]}`: `\"z\" is not one of the outputs`,
		strings.Replace(ask(1, ""), "FP32", "INT32", 1): `\"x\" must be float32`, strings.Replace(ask(1, ""), "FP32", "F", 1): `input \"x\"`,
		strings.Replace(ask(1, ""), "[1],", "[-1],", 1): `input \"x\"`, strings.Replace(ask(1, ""), `"x"`, `"w"`, 1): `\"w\" is not one of the inputs`,
	} {
		r.expect(400, want, infer, body)
	}
	large := ask(1, "") + strings.Repeat(" ", 2000)
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	op.Must(io.WriteString(w, large))
	op.Check(w.Close())
	r.expect(413, "limit", infer, large)
	r.expect(413, "too large", infer, compressed.String(), "Content-Encoding", "gzip")
	r.expect(403, "cross-origin", infer, ask(1, ""), "Sec-Fetch-Site", "cross-site")
}

func TestAKeyGuardsAllButHealth(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(2)}, serve.WithKey("secret"))
	r.expect(200, "", "/v2/health/ready", "")
	r.expect(401, "key", "/metrics", "")
	r.expect(401, "key", infer, ask(1, ""), "Authorization", "Bearer secrets")
	r.expect(200, "[2]", infer, ask(1, ""), "Authorization", "Bearer secret")
	if _, err := r.grpcInfer("m"); connect.CodeOf(err) != connect.CodeUnauthenticated {
		t.Errorf("gRPC gave %v", err)
	}
}

func (r *rig) grpcInfer(model string) (*connect.Response[pb.InferResponse], error) {
	client := connect.NewClient[pb.InferRequest, pb.InferResponse](r.http.Client(), r.http.URL+"/inference.GRPCInferenceService/ModelInfer", connect.WithGRPC())
	x := &pb.Tensor{Name: "x", Datatype: "FP32", Shape: []int64{1}, Contents: &pb.Contents{Fp32Contents: []float32{5}}}
	return client.CallUnary(r.t.Context(), connect.NewRequest(&pb.InferRequest{ModelName: model, Inputs: []*pb.Tensor{x}}))
}

func TestGRPC(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(2)})
	if response, err := r.grpcInfer("m"); err != nil || string(response.Msg.GetRawOutputContents()[0]) != "\x00\x00\x20\x41" {
		t.Errorf("got %v, %v, want 10", response, err)
	}
	if _, err := r.grpcInfer("other"); connect.CodeOf(err) != connect.CodeNotFound {
		t.Errorf("an unknown model gave %v", err)
	}
}

// load has clients call until the function that it returns has been called.
func load(clients int, call func(client int)) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			for call(client); !stopped.Load(); {
				call(client)
			}
		})
	}
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}

func TestAHundredReloadsUnderLoadFailNoRequest(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(0)})
	stop := load(8, func(client int) { r.expect(200, `"data"`, infer, ask(client, "")) })
	defer stop()
	for factor := 1; factor <= 100; factor++ {
		r.write("m.pbtxt", times(factor))
		op.Check(r.Reload(t.Context()))
		r.expect(200, fmt.Sprintf("[%d]", factor), infer, ask(1, ""))
	}
	r.write("m.pbtxt", "node {")
	if r.Reload(t.Context()) == nil {
		t.Error("a broken model loaded")
	}
	r.expect(200, "[100]", infer, ask(1, ""))
}

func TestConcurrentRequestsGetTheirOwnResults(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(2), "mixer.pbtxt": softmax})
	var calls sync.WaitGroup
	for client := range 32 {
		calls.Go(func() {
			for range 20 {
				r.expect(200, fmt.Sprintf(`"data":[%d]`, 2*client), infer, ask(client, ""))
				r.expect(200, `"data":[1]`, "/v2/models/mixer/infer", ask(client, ""))
			}
		})
	}
	calls.Wait()
}

func TestASequenceKeepsItsStateAndItsModel(t *testing.T) {
	carry := serve.ModelOptions(func(string) ([]gerun.LoadOption, []gerun.Option) {
		return nil, []gerun.Option{gerun.Carry("y", "before")}
	})
	r := newRig(t, map[string]string{"m.pbtxt": total}, carry, serve.WithLimits(serve.Limits{Sequences: 2}))
	r.expect(400, "has not started", infer, ask(1, `"sequence_id": 7`))
	r.expect(200, "[1]", infer, ask(1, `"sequence_id": 7, "sequence_start": true`))
	r.expect(200, "[5]", infer, ask(5, `"sequence_id": "other", "sequence_start": true`))
	r.expect(429, "limit", infer, ask(1, `"sequence_id": 8, "sequence_start": true`))
	r.write("m.pbtxt", strings.Replace(total, "AddV2", "Mul", 1))
	op.Check(r.Reload(t.Context()))
	r.expect(200, "[3]", infer, ask(2, `"sequence_id": 7, "sequence_end": true`))
	r.expect(200, "[0]", infer, ask(2, `"sequence_id": 8, "sequence_start": true`))
}

func TestOverloadIsRefusedBeforeTheBodyIsRead(t *testing.T) {
	r := newRig(t, map[string]string{"m.pbtxt": times(2)}, serve.WithLimits(serve.Limits{Requests: 1}))
	body, sender := io.Pipe()
	var slow sync.WaitGroup
	slow.Go(func() { r.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, infer, body)) })
	op.Must(sender.Write([]byte("{"))) // which returns once the server reads
	r.expect(429, "busy", infer, ask(1, ""))
	r.expect(200, "", "/v2/health/ready", "")
	op.Check(sender.Close())
	slow.Wait()
	r.expect(200, "[2]", infer, ask(1, ""))
}

func TestAModelThatARequestCouldPointAtAFileIsNotServed(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir()}
	r.write("m.pbtxt", reader)
	if _, err := serve.New(t.Context(), r.dir); err == nil || !strings.Contains(err.Error(), "read a file") {
		t.Errorf("got %v", err)
	}
}

func TestOpenAI(t *testing.T) {
	r := &rig{t: t}
	r.start("../text/testdata")
	r.expect(200, `"id":"embedder"`, "/v1/models", "")
	r.expect(200, `"index":1,"embedding":[`, "/v1/embeddings", `{"model": "embedder", "input": ["a", "b"]}`)
	r.expect(200, `"index":0,"embedding":"`, "/v1/embeddings", `{"model": "embedder", "input": "a", "encoding_format": "base64"}`)
	r.expect(400, "input", "/v1/embeddings", `{"model": "embedder", "input": [1, 2]}`)
	r.expect(400, "does not make embeddings", "/v1/embeddings", `{"model": "generator", "input": "a"}`)
	r.expect(400, "parameter n", "/v1/completions", `{"model": "generator", "prompt": "a", "n": 2}`)
	const question = `{"model": "generator", "messages": [{"role": "user", "content": [{"type": "text", "text": "a"}]}], "max_tokens": 5, "temperature": 0`
	var whole, part struct {
		Choices []struct{ Message, Delta struct{ Content string } }
	}
	_, answer := r.call("/v1/chat/completions", question+"}")
	op.Check(json.Unmarshal([]byte(answer), &whole))
	_, events := r.call("/v1/chat/completions", question+`, "stream": true}`)
	streamed := ""
	for event := range strings.SplitSeq(strings.TrimSuffix(events, "\n\ndata: [DONE]\n\n"), "\n\n") {
		op.Check(json.Unmarshal([]byte(strings.TrimPrefix(event, "data: ")), &part))
		streamed += part.Choices[0].Delta.Content
	}
	if streamed == "" || streamed != whole.Choices[0].Message.Content {
		t.Errorf("the answer was %s, and streamed\n%s", answer, events)
	}
}
