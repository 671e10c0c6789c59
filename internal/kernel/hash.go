package kernel

import (
	"math"
	"math/bits"

	"github.com/kilnsql/kiln/internal/decimal"
	"github.com/kilnsql/kiln/internal/vector"
)

const nullWord = 0x5bd1e9955bd1e995

// Mix returns the hash of a word after the words that gave hash.
func Mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// Hash returns, in buffer, a hash of each of the n rows of plain columns. Rows that are not
// distinct have equal hashes.
func Hash(buffer []uint64, columns []*vector.Vector, n int) []uint64 {
	hashes := Sized(buffer, n)
	clear(hashes)
	for _, column := range columns {
		hashColumn(hashes, column)
	}
	return hashes
}

func hashColumn(hashes []uint64, v *vector.Vector) {
	switch v.Kind {
	case vector.Int32:
		hashIntegers(hashes, vector.Values[int32](v), v.Nulls)
	case vector.Int64:
		hashIntegers(hashes, vector.Values[int64](v), v.Nulls)
	case vector.Bytes:
		hashStrings(hashes, v)
	default:
		for i := range hashes {
			hashes[i] = hashSlot(hashes[i], v, i)
		}
	}
}

func hashIntegers[T vector.Integer](hashes []uint64, values []T, nulls []bool) {
	values = values[:len(hashes)]
	for i, value := range values {
		word := uint64(value)
		if nulls != nil && nulls[i] {
			word = nullWord
		}
		hashes[i] = Mix(hashes[i], word)
	}
}

func hashSlot(hash uint64, v *vector.Vector, i int) uint64 {
	if v.IsNull(i) {
		return Mix(hash, nullWord)
	}
	switch v.Kind {
	case vector.Bool, vector.Int8:
		return Mix(hash, uint64(vector.Values[uint8](v)[i]))
	case vector.Int16:
		return Mix(hash, uint64(vector.Values[uint16](v)[i]))
	case vector.Int32:
		return Mix(hash, uint64(vector.Values[uint32](v)[i]))
	case vector.Int64:
		return Mix(hash, vector.Values[uint64](v)[i])
	case vector.Float32:
		return Mix(hash, floatWord(float64(vector.Values[float32](v)[i])))
	case vector.Float64:
		return Mix(hash, floatWord(vector.Values[float64](v)[i]))
	case vector.Int128, vector.Interval:
		words := vector.Values[decimal.Int128](v)[i]
		return Mix(Mix(hash, words.Lo), uint64(words.Hi))
	case vector.Bytes:
		return Mix(hash, hashString(v.Str(i)))
	case vector.List:
		span := v.Span(i)
		for element := span.Start(); element < span.End(); element++ {
			hash = hashChildren(hash, v, element)
		}
		return Mix(hash, uint64(span.Len()))
	}
	return hashChildren(hash, v, i)
}

func hashChildren(hash uint64, v *vector.Vector, i int) uint64 {
	for _, child := range v.Children {
		hash = hashSlot(hash, child, i)
	}
	return hash
}

// floatWord gives one word to both zeros, and one to every NaN.
func floatWord(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case f != f:
		return 1
	}
	return math.Float64bits(f)
}

// IsInteger reports whether values of this kind compare as signed integers of up to 64 bits.
func IsInteger(kind vector.Kind) bool { return kind <= vector.Int64 }

// Integers returns the values of a flat integer vector as int64, in buffer if they are narrower.
func Integers(buffer *[]int64, v *vector.Vector) []int64 {
	if v.Kind == vector.Int64 {
		return vector.Values[int64](v)
	}
	*buffer = Sized(*buffer, v.Len())
	switch v.Kind {
	case vector.Int32:
		widen(*buffer, vector.Values[int32](v))
	case vector.Int16:
		widen(*buffer, vector.Values[int16](v))
	default:
		widen(*buffer, vector.Values[int8](v))
	}
	return *buffer
}

func widen[T vector.Integer](out []int64, values []T) {
	out = out[:len(values)]
	for i, value := range values {
		out[i] = int64(value)
	}
}

// MinMax returns the range of the values that are not NULL. Without any, lowest is above highest.
func MinMax(values []int64, nulls []bool) (lowest, highest int64) {
	lowest, highest = math.MaxInt64, math.MinInt64
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			lowest, highest = min(lowest, value), max(highest, value)
		}
	}
	return lowest, highest
}
