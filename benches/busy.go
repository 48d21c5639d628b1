// Traces a pool of workers, and a goroutine per request, until the file has enough megabytes.
//
//	go run busy.go MEGABYTES OUT
package main

import (
	"context"
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"
	"sync"
)

const workers, requestsAtOnce, stepsPerRequest = 8, 500, 50

func worker(ctx context.Context, steps <-chan chan []byte) {
	for reply := range steps {
		trace.WithRegion(ctx, "step", func() { reply <- make([]byte, 256) })
	}
}

func serve(steps chan<- chan []byte, served *sync.WaitGroup) {
	defer served.Done()
	ctx, task := trace.NewTask(context.Background(), "request")
	defer task.End()
	reply := make(chan []byte)
	for range stepsPerRequest {
		steps <- reply
		<-reply
	}
	trace.Log(ctx, "status", "ok")
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	// The same number of writers on any machine.
	runtime.GOMAXPROCS(4)
	size, file := int64(must(strconv.Atoi(os.Args[1])))*1_000_000, must(os.Create(os.Args[2]))
	must(0, trace.Start(file))
	steps := make(chan chan []byte)
	for range workers {
		go worker(context.Background(), steps)
	}
	for must(file.Stat()).Size() < size {
		var served sync.WaitGroup
		for range requestsAtOnce {
			served.Add(1)
			go serve(steps, &served)
		}
		served.Wait()
	}
	trace.Stop()
	must(0, file.Close())
}
