package kernels

// forEachISA runs test once for every instruction set that this CPU supports.
// It changes the whole package's choice, so its callers can't be parallel.
func forEachISA[T interface{ Run(string, func(T)) bool }](t T, test func(T)) {
	for _, set := range supportedISAs() {
		t.Run(set.String(), func(t T) { withISA(set, func() { test(t) }) })
	}
}

// withISA runs f on the kernels of one instruction set.
func withISA(set isa, f func()) {
	defer func(previous isa) { active = previous }(active)
	active = set
	f()
}
