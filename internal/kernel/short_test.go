package kernel_test

import (
	"strings"
	"testing"

	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

func TestStringsHashAndCompareAlikeWhereverTheyLie(t *testing.T) {
	var values []string
	for n := range 20 {
		values = append(values, strings.Repeat("\x00", n), strings.Repeat("a", n)+"b", strings.Repeat("a", n)+"c")
	}
	all := vector.New(types.String)
	for _, value := range values {
		all.AppendString(value)
	}
	hashes := kernel.Hash(nil, []*vector.Vector{all}, len(values))
	for i, value := range values {
		for _, following := range []string{"", strings.Repeat("z", 16)} {
			one := vector.New(types.String)
			one.AppendString(value)
			one.Bytes = append(one.Bytes, following...)
			hash, differs := kernel.Hash(nil, []*vector.Vector{one}, 1)[0], make([]bool, len(values))
			kernel.Differ(differs, all, vector.Ascending(len(values)), one, make([]int32, len(values)))
			for j, other := range values {
				if differs[j] != (i != j) || (hashes[j] != hash) != (i != j) {
					t.Errorf("%q and %q: differ is %t, and the hashes are %x and %x", value, other, differs[j], hash, hashes[j])
				}
			}
		}
	}
}
