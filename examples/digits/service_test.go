package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestService(t *testing.T) {
	s, err := newService(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.program.Close()
	seven, err := os.ReadFile("seven.json")
	if err != nil {
		t.Fatal(err)
	}
	expect := func(method, path, body string, status int, want string) {
		t.Helper()
		response := httptest.NewRecorder()
		s.ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader(body)))
		if response.Code != status || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s %s gave %d %s, want %d with %q", method, path, response.Code, response.Body, status, want)
		}
	}
	expect("POST", "/classify", string(seven), http.StatusOK, `"digit":7`)
	expect("POST", "/classify", "[0, 1]", http.StatusBadRequest, "64 pixels")
	expect("POST", "/classify", "[0, 255]", http.StatusBadRequest, "pixel 1 is 255")
	expect("POST", "/classify", "seven", http.StatusBadRequest, "JSON")
	expect("POST", "/classify", strings.Repeat(" ", mostBodyBytes+1), http.StatusRequestEntityTooLarge, "too large")
	expect("GET", "/classify", "", http.StatusMethodNotAllowed, "")
	expect("GET", "/metrics", "", http.StatusOK, `{outcome="ok",program="digits"} 1`)
	s.program.Close()
	expect("POST", "/classify", string(seven), http.StatusServiceUnavailable, "closed")
}
