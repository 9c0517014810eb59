package elementwise

// UnaryNamed returns the function whose String is name.
func UnaryNamed(name string) (UnaryFn, bool) { return named(unaryEnd, name) }

// BinaryNamed returns the function whose String is name.
func BinaryNamed(name string) (BinaryFn, bool) { return named(binaryEnd, name) }

func named[Fn interface {
	UnaryFn | BinaryFn
	String() string
}](end Fn, name string) (Fn, bool) {
	for fn := Fn(1); fn < end; fn++ {
		if fn.String() == name {
			return fn, true
		}
	}
	return 0, false
}
