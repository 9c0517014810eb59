package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/baseline"
)

func TestOnlyARegressionPastTheBoundFails(t *testing.T) {
	f := benchFlags{gate: gateFlags{maxRegression: 10}}
	for change, fails := range map[baseline.Comparison]bool{
		{Change: -0.5, Least: -0.6}: false, {Change: 0.09, Least: 0.09}: false, {Change: 0.5, Least: 0.09}: false, {Change: 0.12, Least: 0.11}: true,
	} {
		if err := f.judge(&change, console{stderr: io.Discard}); (err != nil) != fails {
			t.Errorf("%+v gave %v", change, err)
		}
	}
}

func TestTheMetricsServerShowsTheProgram(t *testing.T) {
	const file = "../../examples/digits/model.pb"
	var said strings.Builder
	metrics, err := metricsFlag("127.0.0.1:0").serve(file, console{stderr: &said})
	if err != nil {
		t.Fatal(err)
	}
	model, err := gerun.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	program, err := model.Compile(t.Context(), metrics)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	_, url, _ := strings.Cut(strings.TrimSpace(said.String()), " at ")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), `gerun_steps_total{program="model.pb"} 0`) {
		t.Errorf("the server gave %s", page)
	}
}
