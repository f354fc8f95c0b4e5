package main

import (
	"fmt"
	"os"
	"reflect"
)

func main() {
	text := ""
	if results := reflect.ValueOf(ENTRY_POINT).Call(nil); len(results) > 0 {
		text = fmt.Sprint(results[0].Interface())
	}
	os.WriteFile("value", []byte(text), 0o600)
}
