package kernel

import (
	"cmp"

	"github.com/kilnsql/kiln/internal/vector"
)

// Relation is the set of orders for which a comparison holds.
type Relation uint8

// The orders of two values. Less|Equal is <=.
const (
	Less Relation = 1 << iota
	Equal
	Greater
)

func (r Relation) holds(order int) bool { return r>>(order+1)&1 != 0 }

func (r Relation) flipped() Relation { return r&Equal | r&Less<<2 | r&Greater>>2 }

// Compare sets out[i] to whether row i of a and of b are in the relation. Each is flat or
// constant, and may be narrow. The answer for a NULL slot means nothing.
func Compare(out []bool, a *vector.Vector, r Relation, b *vector.Vector) {
	if a.Shape == vector.Constant {
		a, r, b = b, r.flipped(), a
	}
	kind := a.Kind
	if b.Kind != kind || a.Shape == vector.Constant {
		kind = vector.Struct
	}
	switch kind {
	case vector.Bool, vector.Int8:
		compareOrdered(out, vector.Values[int8](a), r, vector.Values[int8](b))
	case vector.Int16:
		compareOrdered(out, vector.Values[int16](a), r, vector.Values[int16](b))
	case vector.Int32:
		compareOrdered(out, vector.Values[int32](a), r, vector.Values[int32](b))
	case vector.Int64:
		compareOrdered(out, vector.Values[int64](a), r, vector.Values[int64](b))
	case vector.Float32:
		compareFloats(out, vector.Values[float32](a), r, vector.Values[float32](b))
	case vector.Float64:
		compareFloats(out, vector.Values[float64](a), r, vector.Values[float64](b))
	case vector.Bytes:
		compareStrings(out, a, r, b)
	default:
		for i := range out {
			out[i] = r.holds(vector.Compare(a, i, b, i))
		}
	}
}

// compareOrdered compares xs with ys, or with its only value. Every relation is one of
// three loops, perhaps negated.
func compareOrdered[T vector.Number](out []bool, xs []T, r Relation, ys []T) {
	negate := r != Less && r != Equal && r != Greater
	if negate {
		r ^= Less | Equal | Greater
	}
	out = out[:len(xs)]
	if len(ys) == 1 {
		compareWithOne(out, xs, r, ys[0], negate)
		return
	}
	if r == Greater {
		xs, ys = ys, xs
	}
	xs, ys = xs[:len(out)], ys[:len(out)]
	if r == Equal {
		for i, x := range xs {
			out[i] = x == ys[i] != negate
		}
		return
	}
	for i, x := range xs {
		out[i] = x < ys[i] != negate
	}
}

func compareWithOne[T vector.Number](out []bool, xs []T, r Relation, y T, negate bool) {
	out = out[:len(xs)]
	switch r {
	case Equal:
		for i, x := range xs {
			out[i] = x == y != negate
		}
	case Less:
		for i, x := range xs {
			out[i] = x < y != negate
		}
	default:
		for i, x := range xs {
			out[i] = x > y != negate
		}
	}
}

// compareFloats corrects the machine's comparison where Spark's order of NaN differs.
func compareFloats[T vector.Float](out []bool, xs []T, r Relation, ys []T) {
	compareOrdered(out, xs, r, ys)
	step := Bit(len(ys) > 1)
	for i, x := range xs {
		if y := ys[i*step]; x != x || y != y {
			out[i] = r.holds(vector.CompareFloats(x, y))
		}
	}
}

func compareStrings(out []bool, a *vector.Vector, r Relation, b *vector.Vector) {
	xs, ys := vector.Values[vector.Span](a), vector.Values[vector.Span](b)
	step := Bit(len(ys) > 1)
	if r == Equal || r == Less|Greater {
		for i, x := range xs {
			y := ys[i*step]
			out[i] = (x.Len() == y.Len() && x.In(a.Bytes) == y.In(b.Bytes)) == (r == Equal)
		}
		return
	}
	for i, x := range xs {
		out[i] = r.holds(cmp.Compare(x.In(a.Bytes), ys[i*step].In(b.Bytes)))
	}
}

// Differ sets differs[k] where row aRows[k] of a is distinct from row bRows[k] of b.
// Both are plain. Two NULLs are not distinct.
func Differ(differs []bool, a *vector.Vector, aRows []int32, b *vector.Vector, bRows []int32) {
	switch a.Kind {
	case vector.Bool, vector.Int8:
		differSlots[int8](differs, a, aRows, b, bRows)
	case vector.Int16:
		differSlots[int16](differs, a, aRows, b, bRows)
	case vector.Int32:
		differSlots[int32](differs, a, aRows, b, bRows)
	case vector.Int64:
		differSlots[int64](differs, a, aRows, b, bRows)
	case vector.Bytes:
		differStrings(differs, a, aRows, b, bRows)
	default:
		for k, i := range aRows {
			differs[k] = differs[k] || vector.Compare(a, int(i), b, int(bRows[k])) != 0
		}
	}
}

func differSlots[T vector.Integer](differs []bool, a *vector.Vector, aRows []int32, b *vector.Vector, bRows []int32) {
	xs, ys := vector.Values[T](a), vector.Values[T](b)
	differs, bRows = differs[:len(aRows)], bRows[:len(aRows)]
	if a.Nulls == nil && b.Nulls == nil {
		for k, i := range aRows {
			differs[k] = Bit(differs[k])|Bit(xs[i] != ys[bRows[k]]) != 0
		}
		return
	}
	for k, i := range aRows {
		j := bRows[k]
		null := a.IsNull(int(i))
		differs[k] = differs[k] || null != b.IsNull(int(j)) || !null && xs[i] != ys[j]
	}
}
