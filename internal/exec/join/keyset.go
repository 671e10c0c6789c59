package join

import (
	"math/bits"

	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/vector"
)

// keySet knows which keys the build side has. It turns each key into one word: exactly, if the
// columns are integers whose ranges fit a word together, and otherwise by hashing.
//
// Where the exact words are dense enough, a bitmap holds them, and a word's rank in it is a perfect
// hash. Otherwise a Bloom filter stands in front of a chained hash table.
type keySet struct {
	nullSafe []bool
	// digits is nil if words are hashes.
	digits []digit
	// absent is the exact word of every key that is outside the ranges, or NULL. It is the highest.
	absent uint64

	bitmap []uint64
	bloom  []uint64
	// bloomShift leaves as many top bits of a hash as index bloom.
	bloomShift uint
}

// digit is one column's place in an exact word.
type digit struct {
	lowest       int64
	span, stride uint64
}

const (
	maxExactWords = 1 << 62
	// A bitmap may have this many bits whatever the number of keys, and bitsPerKey more for each.
	freeBitmapBits = 1 << 23
	bitsPerKey     = 256
)

// scratch is one goroutine's space for a batch of keys.
type scratch struct {
	words    []uint64
	integers []int64
}

// allocate makes an empty set for n keys, of up to mostBytes.
func (s *keySet) allocate(n int, mostBytes int64) {
	if s.digits != nil && s.absent < freeBitmapBits+bitsPerKey*uint64(n) && int64(s.absent/8) < mostBytes {
		s.bitmap = make([]uint64, s.absent/64+1)
		return
	}
	sizeBits := uint(bits.Len(uint(min(int64(n/4), mostBytes/16)) | 1))
	s.bloom, s.bloomShift = make([]uint64, 1<<sizeBits), 64-sizeBits
}

func (s *keySet) add(words []uint64) {
	if s.bitmap != nil {
		for _, word := range words {
			s.bitmap[word/64] |= uint64(kernel.Bit(word != s.absent)) << (word % 64)
		}
		return
	}
	for _, word := range words {
		hash := kernel.Mix(0, word)
		s.bloom[hash>>s.bloomShift] |= bloomMask(hash)
	}
}

func bloomMask(hash uint64) uint64 { return 1<<(hash>>8%64) | 1<<(hash>>14%64) | 1<<(hash>>20%64) }

// chooseDigits makes the words exact, if the ranges of integer keys allow.
func (s *keySet) chooseDigits(ranges []keyRange) {
	digits, total := []digit{}, uint64(1)
	for i, r := range ranges {
		lowest, highest := r.lowest, r.highest
		if lowest > highest {
			lowest, highest = 0, 0
		}
		span := uint64(highest - lowest)
		overflow, product := bits.Mul64(total, span+1+uint64(kernel.Bit(s.nullSafe[i])))
		if span >= maxExactWords || overflow != 0 || product >= maxExactWords {
			return
		}
		digits, total = append(digits, digit{lowest, span, total}), product
	}
	s.digits, s.absent = digits, total
}

// words returns the word of each of n keys in plain columns.
func (s *keySet) words(keys []*vector.Vector, n int, space *scratch) []uint64 {
	if s.digits == nil {
		space.words = kernel.Hash(space.words, keys, n)
		return space.words
	}
	space.words = kernel.Sized(space.words, n)
	words, absent := space.words, s.absent
	if len(keys) == 1 && keys[0].Nulls == nil && !s.nullSafe[0] {
		lowest := s.digits[0].lowest
		for i, value := range kernel.Integers(&space.integers, keys[0])[:len(words)] {
			words[i] = min(uint64(value-lowest), absent)
		}
		return words
	}
	clear(words)
	for k, key := range keys {
		d, nullPart := s.digits[k], absent
		if s.nullSafe[k] {
			nullPart = (d.span + 1) * d.stride
		}
		for i, value := range kernel.Integers(&space.integers, key)[:len(words)] {
			offset := uint64(value - d.lowest)
			part := offset * d.stride
			if offset > d.span {
				part = absent
			}
			if key.Nulls != nil && key.Nulls[i] {
				part = nullPart
			}
			words[i] = min(words[i]+part, absent)
		}
	}
	return words
}

// mayContain sets present[i] unless key i, whose word is words[i], is certain to match nothing.
func (s *keySet) mayContain(present []bool, keys []*vector.Vector, words []uint64) {
	present = present[:len(words)]
	if bitmap := s.bitmap; bitmap != nil {
		for i, word := range words {
			present[i] = bitmap[word/64]>>(word%64)&1 != 0
		}
		return
	}
	bloom, shift := s.bloom, s.bloomShift%64
	for i, word := range words {
		hash := kernel.Mix(0, word)
		present[i] = bloomMask(hash)&^bloom[hash>>shift] == 0
	}
	s.dropUnmatchable(present, keys, words)
}

// dropUnmatchable clears present[i] if key i is outside the ranges, or a NULL that equals nothing.
func (s *keySet) dropUnmatchable(present []bool, keys []*vector.Vector, words []uint64) {
	if s.digits != nil {
		for i, word := range words {
			present[i] = kernel.Bit(present[i])&kernel.Bit(word != s.absent) != 0
		}
	}
	for k, key := range keys {
		if !s.nullSafe[k] {
			for i, null := range key.Nulls {
				present[i] = present[i] && !null
			}
		}
	}
}

// size returns the bytes of the bitmap or the Bloom filter.
func (s *keySet) size() int64 { return 8 * int64(len(s.bitmap)+len(s.bloom)) }
