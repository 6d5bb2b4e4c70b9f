// Kernels is forewarn's side of the benchmark's stages.
//
//	kernels prepare WORK       writes the inputs of both sides, from WORK/blog.yaml
//	kernels STAGE WORK OUT     times one stage, and writes its seconds and its result to OUT
package main

import (
	"context"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	ctx := context.Background()
	switch arguments := os.Args[1:]; {
	case len(arguments) == 2 && arguments[0] == "prepare":
		prepare(ctx, folder(arguments[1]))
	case len(arguments) == 3 && stages[arguments[0]] != nil:
		stages[arguments[0]](ctx, folder(arguments[1]), folder(arguments[2]))
	default:
		log.Fatal("usage: kernels prepare WORK | kernels STAGE WORK OUT")
	}
}
