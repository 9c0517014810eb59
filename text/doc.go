// Package text goes from text to tokens, embeddings and generated text, with a model's folder as Hugging Face has it.
//
// A Tokenizer reads tokenizer.json. An Embedder runs a sentence-transformers model, a Ranker a cross-encoder,
// and a Generator a decoder. Each is safe for any number of goroutines.
//
// An error for which the caller's text or request is at fault matches gerun.ErrInput or gerun.ErrLimit.
package text
