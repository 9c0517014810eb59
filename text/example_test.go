package text_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gerun/gerun/text"
)

func ExampleTokenizer() {
	tokenizer, err := text.LoadTokenizer("testdata/embedder")
	if err != nil {
		log.Fatal(err)
	}
	encoding, err := tokenizer.Encode("A cat", text.Pair("the old mat"), text.Truncate(7), text.Pad(8))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(encoding.TypeIDs, encoding.Mask, encoding.Offsets[2])
	// Output: [0 0 0 0 1 1 1 0] [1 1 1 1 1 1 1 0] [2 5]
}

func ExampleGenerator() {
	ctx := context.Background()
	generator, err := text.LoadGenerator(ctx, "testdata/generator")
	if err != nil {
		log.Fatal(err)
	}
	request := text.Request{Messages: []text.Message{{Role: "user", Content: "a dog"}}, MaxTokens: 2}
	var last text.Completion
	for part, err := range generator.Stream(ctx, request) {
		if err != nil {
			log.Fatal(err)
		}
		last = part // part.Text is the next piece of the reply
	}
	generator.Close()
	fmt.Println(last.Tokens, last.Finish)
	// Output: 2 length
}
