// Package h5 holds Array, the type of a dataset of any rank in a step's result.
// It knows nothing of files, and needs no cgo.
package h5

// Number is an element type that a numeric dataset can have.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Array is a row-major array of any rank.
type Array[T Number] struct {
	Shape []int
	Data  []T
}

// NewArray returns an array of zeros.
func NewArray[T Number](shape ...int) Array[T] {
	data := make([]T, size(shape))
	preferHugePages(data)
	return Array[T]{Shape: shape, Data: data}
}

// Stack copies rows, each of the given shape, into an array of shape [len(rows), shape...].
func Stack[T Number](rows [][]T, shape ...int) Array[T] {
	a := NewArray[T](append([]int{len(rows)}, shape...)...)
	for i, row := range rows {
		if len(row) != size(shape) {
			panic("h5: a row does not have the stated shape")
		}
		copy(a.Row(i), row)
	}
	return a
}

// Len is the length of the first axis.
func (a Array[T]) Len() int {
	if len(a.Shape) == 0 {
		return 0
	}
	return a.Shape[0]
}

// Row is a flat view of entry i along the first axis.
func (a Array[T]) Row(i int) []T {
	n := size(a.Shape[1:])
	return a.Data[i*n : (i+1)*n : (i+1)*n]
}

// Rows is a view of every Row.
func (a Array[T]) Rows() [][]T {
	rows := make([][]T, a.Len())
	for i := range rows {
		rows[i] = a.Row(i)
	}
	return rows
}

func size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}
