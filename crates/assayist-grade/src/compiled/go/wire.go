// Package assayistWire carries arguments and results between the tests and the sample. The pipes are described in apart.rs.
// Each value travels after its type. In the tests' process nothing that is read is trusted: a panic fails the sample.
package assayistWire

import (
	"bufio"
	"io"
	"math"
	"os"
	"reflect"
	"sync"
)

var (
	in      *bufio.Reader
	out     *bufio.Writer
	isTests bool
	turn    sync.Mutex
	anyType = reflect.TypeOf((*interface{})(nil)).Elem()
	plain   = []interface{}{
		false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
		float32(0), float64(0), struct{}{},
	}
)

func open(incoming, outgoing string) {
	reader, readError := os.Open(incoming)
	writer, writeError := os.OpenFile(outgoing, os.O_WRONLY, 0)
	if readError != nil || writeError != nil {
		os.Exit(1)
	}
	in, out = bufio.NewReader(reader), bufio.NewWriter(writer)
}

func endWith(report, text string) {
	os.WriteFile(report, []byte(text), 0o600)
	os.Exit(1)
}

func require(fits bool) {
	if !fits {
		endWith("failure", "the result does not have the type that the task declares")
	}
}

func putNumber(number uint64) {
	for shift := 0; shift < 64; shift += 8 {
		out.WriteByte(byte(number >> shift))
	}
}

func getBytes(count uint64) []byte {
	bytes := make([]byte, count)
	if _, err := io.ReadFull(in, bytes); err != nil {
		os.Exit(0)
	}
	return bytes
}

func getNumber() (number uint64) {
	for place, part := range getBytes(8) {
		number |= uint64(part) << (8 * place)
	}
	return number
}

func putFlag(flag bool) bool {
	if flag {
		putNumber(1)
	} else {
		putNumber(0)
	}
	return flag
}

func putType(t reflect.Type) {
	kind := t.Kind()
	if kind == reflect.Struct && t.NumField() > 0 || kind == reflect.Ptr || kind == reflect.Func || kind == reflect.Chan {
		if isTests {
			endWith("unsent", "a value of type "+t.String())
		}
		kind = reflect.Invalid
	}
	putNumber(uint64(kind))
	switch kind {
	case reflect.Array:
		putNumber(uint64(t.Len()))
		putType(t.Elem())
	case reflect.Map:
		putType(t.Key())
		putType(t.Elem())
	case reflect.Slice:
		putType(t.Elem())
	}
}

func getType() reflect.Type {
	kind := reflect.Kind(getNumber())
	switch kind {
	case reflect.Array:
		return reflect.ArrayOf(int(getNumber()), getType())
	case reflect.Map:
		return reflect.MapOf(getType(), getType())
	case reflect.Slice:
		return reflect.SliceOf(getType())
	case reflect.Interface:
		return anyType
	}
	for _, example := range plain {
		if reflect.TypeOf(example).Kind() == kind {
			return reflect.TypeOf(example)
		}
	}
	require(false)
	return nil
}

func put(value reflect.Value) {
	putType(value.Type())
	putContent(value)
}

func get() reflect.Value { return getContent(getType()) }

func putContent(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		putFlag(value.Bool())
	case value.CanInt():
		putNumber(uint64(value.Int()))
	case value.CanUint():
		putNumber(value.Uint())
	case value.CanFloat():
		putNumber(math.Float64bits(value.Float()))
	case kind == reflect.String:
		putNumber(uint64(value.Len()))
		out.WriteString(value.String())
	case kind == reflect.Interface && putFlag(!value.IsNil()):
		put(value.Elem())
	case kind == reflect.Array || kind == reflect.Slice && putFlag(!value.IsNil()):
		putNumber(uint64(value.Len()))
		for index := 0; index < value.Len(); index++ {
			putContent(value.Index(index))
		}
	case kind == reflect.Map && putFlag(!value.IsNil()):
		putNumber(uint64(value.Len()))
		for entries := value.MapRange(); entries.Next(); {
			putContent(entries.Key())
			putContent(entries.Value())
		}
	}
}

func getContent(t reflect.Type) reflect.Value {
	value := reflect.New(t).Elem()
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		value.SetBool(getNumber() != 0)
	case value.CanInt():
		value.SetInt(int64(getNumber()))
	case value.CanUint():
		value.SetUint(getNumber())
	case value.CanFloat():
		value.SetFloat(math.Float64frombits(getNumber()))
	case kind == reflect.String:
		value.SetString(string(getBytes(getNumber())))
	case kind == reflect.Interface && getNumber() != 0:
		value.Set(get())
	case kind == reflect.Array || kind == reflect.Slice && getNumber() != 0:
		count := int(getNumber())
		if kind == reflect.Slice {
			value.Set(reflect.MakeSlice(t, count, count))
		}
		for index := 0; index < count; index++ {
			value.Index(index).Set(getContent(t.Elem()))
		}
	case kind == reflect.Map && getNumber() != 0:
		value.Set(reflect.MakeMap(t))
		for left := getNumber(); left > 0; left-- {
			value.SetMapIndex(getContent(t.Key()), getContent(t.Elem()))
		}
	}
	return value
}

// convert gives the same value in another type, since the sample's signature need not be the task's.
func convert(value reflect.Value, t reflect.Type) reflect.Value {
	converted := reflect.New(t).Elem()
	isList := func(kind reflect.Kind) bool { return kind == reflect.Slice || kind == reflect.Array }
	isNumber := func(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }
	switch {
	case value.Type().AssignableTo(t):
		converted.Set(value)
	case value.Kind() == reflect.Interface && !value.IsNil():
		return convert(value.Elem(), t)
	case isList(value.Kind()) && isList(t.Kind()):
		if t.Kind() == reflect.Slice {
			converted.Set(reflect.MakeSlice(t, value.Len(), value.Len()))
		}
		require(converted.Len() == value.Len())
		for index := 0; index < value.Len(); index++ {
			converted.Index(index).Set(convert(value.Index(index), t.Elem()))
		}
	case value.Kind() == reflect.Map && t.Kind() == reflect.Map:
		converted.Set(reflect.MakeMap(t))
		for entries := value.MapRange(); entries.Next(); {
			converted.SetMapIndex(convert(entries.Key(), t.Key()), convert(entries.Value(), t.Elem()))
		}
	default:
		require(isNumber(value) && isNumber(converted) || value.Kind() == t.Kind())
		converted.Set(value.Convert(t))
		require(!isTests || converted.Convert(value.Type()).Interface() == value.Interface())
	}
	return converted
}

// takeBack makes in a slice or a map of the tests the changes that the sample made in its copy.
func takeBack(argument, changed reflect.Value) {
	switch argument.Kind() {
	case reflect.Slice:
		reflect.Copy(argument, convert(changed, argument.Type()))
	case reflect.Map:
		for _, key := range argument.MapKeys() {
			argument.SetMapIndex(key, reflect.Value{})
		}
		for entries := convert(changed, argument.Type()).MapRange(); entries.Next(); {
			argument.SetMapIndex(entries.Key(), entries.Value())
		}
	}
}

// Proxy gives a function of the example's type that calls the sample's.
func Proxy(example interface{}, comparesTypes, keepsArguments bool) interface{} {
	isTests = true
	open(".answers", ".calls")
	t := reflect.TypeOf(example)
	return reflect.MakeFunc(t, func(arguments []reflect.Value) (results []reflect.Value) {
		turn.Lock()
		defer turn.Unlock()
		putNumber(uint64(len(arguments)))
		for _, argument := range arguments {
			put(argument)
		}
		out.Flush()
		count := getNumber()
		for _, argument := range arguments {
			if changed := get(); !keepsArguments {
				takeBack(argument, changed)
			}
		}
		require(count >= uint64(t.NumOut()))
		for index := 0; uint64(index) < count; index++ {
			if result := get(); index < t.NumOut() {
				if result.Kind() == reflect.Interface && !result.IsNil() {
					result = result.Elem()
				}
				require(!comparesTypes || result.Type().AssignableTo(t.Out(index)))
				results = append(results, convert(result, t.Out(index)))
			}
		}
		return results
	}).Interface()
}

// Serve answers calls until there are no more.
func Serve(entry interface{}) {
	open(".calls", ".answers")
	function := reflect.ValueOf(entry)
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	for {
		arguments := make([]reflect.Value, getNumber())
		for index := range arguments {
			arguments[index] = convert(get(), function.Type().In(index))
		}
		results := call(arguments)
		putNumber(uint64(len(results)))
		for _, value := range append(arguments, results...) {
			put(value)
		}
		out.Flush()
	}
}
