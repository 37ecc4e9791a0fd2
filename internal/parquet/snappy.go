package parquet

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"freshet/internal/row"
)

// A page is compressed piece by piece: Snappy's elements only point backwards,
// so those of several blocks make one block when joined behind one length.
const (
	pieceBytes = 64 << 10
	// minPieceBytes is the size below which compression cannot repay its set-up.
	minPieceBytes = 48
	// maxInflation is more than Snappy can achieve, which is 64 bytes from 3.
	maxInflation = 22
)

// compressPiece returns the Snappy elements for a piece, in buffer.
func compressPiece(buffer *[2 * pieceBytes]byte, piece []byte) []byte {
	block := s2.EncodeSnappy(buffer[:], piece)
	_, size := binary.Uvarint(block)
	return block[size:]
}

// appendLiteralTag adds the start of an element that holds n bytes as they are, 1 to pieceBytes of them.
func appendLiteralTag(dst []byte, n int) []byte {
	if n <= 60 {
		return append(dst, byte(n-1)<<2)
	}
	return binary.LittleEndian.AppendUint16(append(dst, 61<<2), uint16(n-1))
}

// decompress returns a page's size bytes, in dst's memory and with slack behind them.
func decompress(dst, block []byte, size int) ([]byte, error) {
	if n, err := s2.DecodedLen(block); err != nil || n != size || size/maxInflation > len(block) {
		return dst, corrupt("a page is not of the size that it claims")
	}
	dst = resize(dst, size+row.Slack)[:size]
	if _, err := s2.Decode(dst, block); err != nil {
		return dst, corrupt("a page does not decompress")
	}
	return dst, nil
}
