package main

func Example() {
	main()
	// Output:
	// [0 0 0.75 -2]
	// one task for 2 nodes
}
