package plan

import (
	"reflect"
	"strings"

	"github.com/gerun/gerun/op"
)

var ownOps = strings.TrimSuffix(reflect.TypeFor[Plan]().PkgPath(), "plan") + "ops/"

// BuiltIn reports whether an op is one of gerun's own, of which more can be assumed than of a user's.
func BuiltIn(o op.Op) bool {
	kind := reflect.TypeOf(o)
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	return strings.HasPrefix(kind.PkgPath(), ownOps)
}
