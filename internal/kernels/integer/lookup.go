package integer

// lookup asks for the entry of each byte, as far as whole registers go.
type lookup struct {
	table    *[256]byte
	src, dst []byte
}

// lookupLanes is the number of bytes that a lookup's routine takes at a time.
const lookupLanes = 64

// LookUp sets dst, which may be src, to the table's entry for each byte.
func LookUp(dst, src []byte, table *[256]byte) {
	w := borrowWorkspace()
	defer w.release()
	w.lookup = lookup{table, src[:len(dst)], dst}
	active.lookUp(&w.lookup)
	w.lookup.lookUp(len(dst)&^(lookupLanes-1), len(dst))
}

func lookUpGo(v *lookup) { v.lookUp(0, len(v.dst)&^(lookupLanes-1)) }

func (v *lookup) lookUp(first, end int) {
	for i := first; i < end; i++ {
		v.dst[i] = v.table[v.src[i]]
	}
}
