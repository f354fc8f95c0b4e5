// Package assert stands in for the part of testify that the benchmarks use.
package assert

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
)

type TestingT interface {
	Errorf(format string, arguments ...interface{})
}

type Assertions struct{ t TestingT }

func New(t TestingT) *Assertions { return &Assertions{t} }

func areEqual(expected, actual interface{}) bool {
	expectedBytes, isBytes := expected.([]byte)
	if actualBytes, ok := actual.([]byte); ok && isBytes && expectedBytes != nil && actualBytes != nil {
		return bytes.Equal(expectedBytes, actualBytes)
	}
	return reflect.DeepEqual(expected, actual)
}

func check(t TestingT, holds bool, name string, expected, actual interface{}) bool {
	if !holds {
		if file, err := os.OpenFile("failure", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			fmt.Fprintf(file, "assert.%s\n%#v\n%#v", name, expected, actual)
			file.Close()
		}
		t.Errorf("assert.%s failed", name)
	}
	return holds
}

func Equal(t TestingT, expected, actual interface{}, _ ...interface{}) bool {
	return check(t, areEqual(expected, actual), "Equal", expected, actual)
}

func NotEqual(t TestingT, expected, actual interface{}, _ ...interface{}) bool {
	return check(t, !areEqual(expected, actual), "NotEqual", expected, actual)
}

func True(t TestingT, value bool, _ ...interface{}) bool { return check(t, value, "True", true, value) }

func False(t TestingT, value bool, _ ...interface{}) bool {
	return check(t, !value, "False", false, value)
}

func (a *Assertions) Equal(expected, actual interface{}, _ ...interface{}) bool {
	return Equal(a.t, expected, actual)
}

func (a *Assertions) NotEqual(expected, actual interface{}, _ ...interface{}) bool {
	return NotEqual(a.t, expected, actual)
}

func (a *Assertions) True(value bool, _ ...interface{}) bool { return True(a.t, value) }

func (a *Assertions) False(value bool, _ ...interface{}) bool { return False(a.t, value) }
