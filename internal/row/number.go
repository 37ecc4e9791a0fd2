package row

import "encoding/binary"

// Signed reads an integer in a Vector's form: four bytes, or the low eight of a longer one.
func Signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

// Shortest drops the leading bytes of a big-endian number in two's complement that only repeat its sign.
func Shortest(number []byte) []byte {
	for len(number) > 1 && number[0] == byte(int8(number[1])>>7) {
		number = number[1:]
	}
	return number
}
