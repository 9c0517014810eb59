package hugepage

import "testing"

func TestHugePagesNeedBothSettings(t *testing.T) {
	const asked = "always [madvise] never\n"
	for settings, want := range map[[2]string]bool{
		{"", asked}: true, {"", "[always] madvise never"}: true, {"disablethp=1,disablethp=0", asked}: true,
		{"gctrace=1,disablethp=1", asked}: false, {"", "always madvise [never]"}: false, {"", ""}: false,
	} {
		if got := permits(settings[0], settings[1]); got != want {
			t.Errorf("%q: got %v", settings, got)
		}
	}
}
