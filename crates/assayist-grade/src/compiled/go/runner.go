package main

import (
	"os"
	"testing"
)

var assayistToken = assayistTakeToken()

func assayistTakeToken() []byte {
	token, err := os.ReadFile("token")
	if err != nil || os.Remove("token") != nil {
		os.Exit(1)
	}
	return token
}

func assayistRunAll(t *testing.T) {
	for _, test := range []func(*testing.T){TESTS} {
		ended := false
		passed := t.Run("", func(t *testing.T) {
			test(t)
			ended = true
		})
		if !passed || !ended {
			if _, err := os.Stat("failure"); err != nil {
				os.WriteFile("failure", []byte("a test failed"), 0o600)
			}
			t.FailNow()
		}
	}
	os.WriteFile("proof", assayistToken, 0o600)
}

func main() {
	matchesAll := func(string, string) (bool, error) { return true, nil }
	testing.Main(matchesAll, []testing.InternalTest{{Name: "Tests", F: assayistRunAll}}, nil, nil)
}
