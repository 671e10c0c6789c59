package vector

import (
	"unsafe"

	"github.com/kilnsql/kiln/internal/decimal"
	"github.com/kilnsql/kiln/internal/pages"
)

// Append adds a value that is not NULL to a flat vector.
func Append[T Slot](v *Vector, value T) {
	size := int(unsafe.Sizeof(value))
	if end := len(v.data); end+size <= cap(v.data) && end == v.slots*size && v.Nulls == nil && size == v.Kind.Width() {
		v.data = v.data[:end+size]
		v.slots++
		*(*T)(unsafe.Pointer(&v.data[end])) = value
		return
	}
	n := v.slots
	Alloc[T](v, n+1)[n] = value
}

// AppendNull adds a NULL to a flat vector.
func (v *Vector) AppendNull() {
	n := v.slots
	v.Resize(n + 1)
	clear(v.data[n*v.width():])
	v.SetNull(n)
	if v.Kind == Struct {
		for _, child := range v.Children {
			child.AppendNull()
		}
	}
}

// AppendString adds a copy of s to a flat Bytes vector.
func (v *Vector) AppendString(s string) {
	start := len(v.Bytes)
	v.Bytes = append(v.Bytes, s...)
	v.CloseBytes(start)
}

// CloseBytes adds the value that was appended to Bytes from start on.
func (v *Vector) CloseBytes(start int) {
	if len(v.Bytes) > checkedBytes {
		v.CheckRoom(len(v.Bytes))
	}
	Append(v, NewSpan(start, len(v.Bytes)-start))
}

// CloseList adds the array or map whose entries were appended to Children from start on.
func (v *Vector) CloseList(start int) { Append(v, NewSpan(start, v.Children[0].slots-start)) }

// CloseStruct adds the struct whose fields were just appended to Children.
func (v *Vector) CloseStruct() { v.Resize(v.slots + 1) }

// AppendDecimal adds an unscaled value, which must fit the vector's kind.
func (v *Vector) AppendDecimal(value decimal.Int128) {
	if v.Kind == Int64 {
		Append(v, int64(value.Lo))
	} else {
		Append(v, value)
	}
}

// Decimal returns the unscaled value in slot i of a flat decimal vector of either kind.
func (v *Vector) Decimal(i int) decimal.Int128 {
	if v.Kind == Int64 {
		return decimal.FromInt64(Values[int64](v)[i])
	}
	return Values[decimal.Int128](v)[i]
}

// Locate returns the flat vector and the slot that hold a row, or nil if the row is NULL.
func (v *Vector) Locate(row int) (*Vector, int) {
	if v.Shape == Constant {
		row = 0
	}
	if v.IsNull(row) {
		return nil, 0
	}
	if v.Shape == Dictionary {
		return v.Dict, int(Values[uint32](v)[row])
	}
	return v, row
}

// AppendFrom adds a copy of one row of src, in any encoding, to a plain vector.
func (v *Vector) AppendFrom(src *Vector, row int) {
	src, i := src.Locate(row)
	switch {
	case src == nil:
		v.AppendNull()
	case v.Kind == Bytes:
		v.AppendString(src.Str(i))
	case v.Kind == List:
		start, span := v.Children[0].slots, src.Span(i)
		for c, child := range v.Children {
			child.AppendRange(src.Children[c], span.Start(), span.End())
		}
		v.CloseList(start)
	case v.Kind == Struct:
		for c, child := range v.Children {
			child.AppendFrom(src.Children[c], i)
		}
		v.CloseStruct()
	case v.Kind != src.Kind:
		v.AppendDecimal(src.Decimal(i))
	default:
		n, width := v.slots, v.width()
		v.Resize(n + 1)
		copy(v.data[n*width:], src.data[i*width:(i+1)*width])
	}
}

// AppendRange adds a copy of the rows of src in [from, to), in any encoding, to a plain vector.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	if src.Shape == Flat && src.Kind == v.Kind && v.Kind < Bytes {
		n, width := v.slots, v.width()
		v.Resize(n + to - from)
		copy(v.data[n*width:], src.data[from*width:to*width])
		if src.Nulls != nil {
			copy(v.EnsureNulls()[n:], src.Nulls[from:to])
		}
		return
	}
	for ; from < to; from += len(ascending) {
		var window Vector
		end := min(to, from+len(ascending))
		window.View(src, from, end)
		v.AppendRows(&window, ascending[:end-from])
	}
}

// AppendRows adds a copy of the given rows of src, in any encoding, to a plain vector.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if src.Shape == Constant || src.Kind != v.Kind || v.Kind > Bytes && src.Shape != Flat {
		for _, row := range rows {
			v.AppendFrom(src, int(row))
		}
		return
	}
	n := v.slots
	v.Resize(n + len(rows))
	values := src
	if src.Shape == Dictionary {
		values = src.Dict
		gatherCoded(v.data[n*v.width():], values.data, v.width(), Values[uint32](src), rows)
	} else {
		gatherSlots(v.data[n*v.width():], values.data, v.width(), rows)
	}
	if src.Nulls != nil {
		gather(v.EnsureNulls()[n:], src.Nulls, rows)
	}
	switch v.Kind {
	case Bytes:
		v.copyBytes(Values[Span](v)[n:], values.Bytes)
	case List:
		v.copyElements(n, src.Children)
	case Struct:
		for c, child := range v.Children {
			child.AppendRows(src.Children[c], rows)
		}
	}
}

// Place overwrites slots of v, from at on, with those of src in [from, to). Both are plain and not nested. v has Nulls
// if any of those slots is NULL, and gets the bytes of src at byteStart. Calls for different slots may be concurrent.
func (v *Vector) Place(at int, src *Vector, from, to, byteStart int) {
	if v.Nulls != nil && src.Nulls != nil {
		copy(v.Nulls[at:], src.Nulls[from:to])
	}
	if width := v.width(); v.Kind != Bytes {
		copy(v.data[at*width:], src.data[from*width:to*width])
		return
	}
	moved := Values[Span](v)[at:]
	for i, span := range Values[Span](src)[from:to] {
		moved[i] = NewSpan(byteStart+span.Start(), span.Len())
	}
}

// copyElements moves the spans from a slot on, which point into from, to copies at the end of v.Children.
func (v *Vector) copyElements(first int, from []*Vector) {
	var buffer [512]int32
	pending, start, spans := buffer[:0], v.Children[0].slots, Values[Span](v)
	flush := func() {
		for c, child := range v.Children {
			child.AppendRows(from[c], pending)
		}
		pending = pending[:0]
	}
	for i := first; i < len(spans); i++ {
		span := spans[i]
		if v.IsNull(i) {
			span = NewSpan(0, 0)
		}
		spans[i], start = NewSpan(start, span.Len()), start+span.Len()
		for element := span.Start(); element < span.End(); element++ {
			if pending = append(pending, int32(element)); len(pending) == len(buffer) {
				flush()
			}
		}
	}
	flush()
}

// copyBytes moves spans, which point into from, to copies at the end of v.Bytes.
func (v *Vector) copyBytes(spans []Span, from []byte) {
	start, total := len(v.Bytes), 0
	for _, span := range spans {
		total += span.Len()
	}
	v.ReserveBytes(total)
	to := v.Bytes[:cap(v.Bytes)]
	for i, span := range spans {
		at, n := span.Start(), span.Len()
		// Two moves that overshoot cost far less than a call which branches on the length.
		if n <= 32 && at+32 <= len(from) && start+32 <= len(to) {
			in, out := (*[32]byte)(from[at:at+32]), (*[32]byte)(to[start:start+32])
			*(*[16]byte)(out[:16]) = [16]byte(in[:16])
			*(*[16]byte)(out[16:]) = [16]byte(in[16:])
		} else {
			copy(to[start:], from[at:at+n])
		}
		spans[i] = NewSpan(start, n)
		start += n
	}
	v.Bytes = to[:start]
}

// ReserveBytes makes room for more bytes. It doubles, where append would grow by a quarter.
func (v *Vector) ReserveBytes(more int) {
	if size := len(v.Bytes) + more; size > cap(v.Bytes) {
		v.CheckRoom(size)
		v.Bytes = append(pages.Make[byte](0, max(size, 2*cap(v.Bytes))), v.Bytes...)
	}
}

// Reserve makes room for more slots.
func (v *Vector) Reserve(more int) {
	n := v.slots
	v.Resize(n + more)
	v.Resize(n)
}
