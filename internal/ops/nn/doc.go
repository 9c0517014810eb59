// Package nn has the layers between a network's products: softmax, norms, pooling, attention and CTC decoding.
package nn
