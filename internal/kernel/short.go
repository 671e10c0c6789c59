package kernel

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/kilnsql/kiln/internal/vector"
)

// A string of up to shortBytes is hashed and compared as two words, with no call and no branch on its length.
const shortBytes = 16

// shortMasks[n] keeps the first n bytes of two words.
var shortMasks = func() (masks [shortBytes + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// These hashes are for tables in memory. They differ from run to run, and are not Spark's.
var (
	stringSeed = maphash.MakeSeed()
	shortSeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

func shortWords(window *[shortBytes]byte, n int) (first, second uint64) {
	return binary.LittleEndian.Uint64(window[:]) & shortMasks[n][0], binary.LittleEndian.Uint64(window[8:]) & shortMasks[n][1]
}

func hashShort(first, second uint64, n int) uint64 {
	hi, lo := bits.Mul64(first^shortSeeds[0], second^shortSeeds[1])
	return (hi ^ lo) + uint64(n)
}

func hashString(s string) uint64 {
	if len(s) > shortBytes {
		return maphash.String(stringSeed, s)
	}
	var window [shortBytes]byte
	first, second := shortWords(&window, copy(window[:], s))
	return hashShort(first, second, len(s))
}

func hashStrings(hashes []uint64, v *vector.Vector) {
	bytes, nulls := v.Bytes, v.Nulls
	for i, span := range vector.Values[vector.Span](v)[:len(hashes)] {
		var word uint64
		switch at, n := span.Start(), span.Len(); {
		case nulls != nil && nulls[i]:
			word = nullWord
		case n <= shortBytes && at+shortBytes <= len(bytes):
			first, second := shortWords((*[shortBytes]byte)(bytes[at:at+shortBytes]), n)
			word = hashShort(first, second, n)
		default:
			word = hashString(span.In(bytes))
		}
		hashes[i] = Mix(hashes[i], word)
	}
}

func differStrings(differs []bool, a *vector.Vector, aRows []int32, b *vector.Vector, bRows []int32) {
	xs, ys, xBytes, yBytes := vector.Values[vector.Span](a), vector.Values[vector.Span](b), a.Bytes, b.Bytes
	differs, bRows = differs[:len(aRows)], bRows[:len(aRows)]
	for k, i := range aRows {
		j := bRows[k]
		x, y, xNull, yNull := xs[i], ys[j], a.IsNull(int(i)), b.IsNull(int(j))
		var differ bool
		switch n, xAt, yAt := x.Len(), x.Start(), y.Start(); {
		case xNull || yNull:
			differ = xNull != yNull
		case n <= shortBytes && xAt+shortBytes <= len(xBytes) && yAt+shortBytes <= len(yBytes):
			x0, x1 := shortWords((*[shortBytes]byte)(xBytes[xAt:xAt+shortBytes]), n)
			y0, y1 := shortWords((*[shortBytes]byte)(yBytes[yAt:yAt+shortBytes]), n)
			differ = (x0^y0)|(x1^y1)|uint64(n^y.Len()) != 0
		default:
			differ = x.In(xBytes) != y.In(yBytes)
		}
		differs[k] = Bit(differs[k])|Bit(differ) != 0
	}
}
