package tensorflow

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestStringsInTensorContent(t *testing.T) {
	const content = "\x02\x00\x01abc"
	opstest.Equal(t, op.Must(decodeStrings([]byte(content), tensor.Shape{3})), opstest.Strings("ab", "", "c"))
	for _, damaged := range []string{content[:2], content[:5], content + "d"} {
		if got, err := decodeStrings([]byte(damaged), tensor.Shape{3}); err == nil {
			t.Errorf("%q gives %s", damaged, got.Sample(3))
		}
	}
}
