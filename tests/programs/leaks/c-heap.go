// c-heap MODE: loses 10 blocks of 1000 bytes on the C heap, holds three others, and ends in one way.
package main

/*
#include <stdlib.h>
__attribute__((noinline)) void *make_lost(void) { return malloc(1000); }
__attribute__((noinline)) void *make_held(void) { return malloc(500); }
#cgo CFLAGS: -O0 -g
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"time"
	"unsafe"
)

var held = map[string]*struct{ block unsafe.Pointer }{}

//go:noinline
func lose(depth int) {
	var padding [256]byte
	if depth > 0 {
		lose(depth - 1)
	} else {
		C.make_lost()
	}
	runtime.KeepAlive(&padding)
}

func main() {
	runtime.LockOSThread()
	held["a"] = &struct{ block unsafe.Pointer }{C.make_held()}
	started := make(chan bool)
	go func() {
		block := C.make_held()
		started <- true
		time.Sleep(time.Hour)
		C.free(block)
	}()
	go func() {
		block := C.make_held()
		started <- true
		for {
			C.free(C.malloc(64))
			runtime.KeepAlive(block)
		}
	}()
	<-started
	<-started
	fmt.Println("done")
	for i := 0; i < 10; i++ {
		lose(2)
	}
	switch os.Args[1] {
	case "exit":
		os.Exit(3)
	case "panic":
		panic("on purpose")
	}
}
