package model

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf16"
)

// Placement is a server's way of choosing the partition of the offsets topic that holds a group's records.
type Placement uint8

// The placements. Recordings store their numbers.
const (
	// PlacementKafka is Java's hash of the name, modulo the number of partitions.
	PlacementKafka Placement = 0
	// PlacementRedpanda is the jump consistent hash of the name's XXH64.
	PlacementRedpanda Placement = 1
)

// Partition is where a group's records are, in an offsets topic of that many partitions.
func (p Placement) Partition(group string, partitions int) int32 {
	if p == PlacementRedpanda {
		return jumpHash(xxh64([]byte(group)), partitions)
	}
	return OffsetsPartition(group, partitions)
}

// OffsetsPartition is a group's partition under [PlacementKafka].
func OffsetsPartition(group string, partitions int) int32 {
	var hash int32
	for _, r := range group {
		if high, low := utf16.EncodeRune(r); r > math.MaxUint16 {
			hash, r = 31*hash+high, low
		}
		hash = 31*hash + r
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % int32(partitions)
}

// jumpHash is Lamping and Veach's jump consistent hash.
func jumpHash(key uint64, buckets int) (bucket int32) {
	for next := int64(0); next < int64(buckets); {
		bucket, key = int32(next), key*2862933555777941757+1
		next = int64(float64(next+1) * (float64(1<<31) / float64(key>>33+1)))
	}
	return bucket
}

// xxh64 is XXH64 with a seed of zero. The standard library lacks it, and the model imports nothing else.
func xxh64(data []byte) uint64 {
	var p1, p2, p3, p4, p5 uint64 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
	round := func(acc, lane uint64) uint64 { return bits.RotateLeft64(acc+lane*p2, 31) * p1 }
	hash, length := p5, uint64(len(data))
	if len(data) >= 32 {
		acc := [4]uint64{p1 + p2, p2, 0, -p1}
		for ; len(data) >= 32; data = data[32:] {
			for i := range acc {
				acc[i] = round(acc[i], binary.LittleEndian.Uint64(data[8*i:]))
			}
		}
		hash = bits.RotateLeft64(acc[0], 1) + bits.RotateLeft64(acc[1], 7) + bits.RotateLeft64(acc[2], 12) + bits.RotateLeft64(acc[3], 18)
		for _, a := range acc {
			hash = (hash^round(0, a))*p1 + p4
		}
	}
	for hash += length; len(data) >= 8; data = data[8:] {
		hash = bits.RotateLeft64(hash^round(0, binary.LittleEndian.Uint64(data)), 27)*p1 + p4
	}
	if len(data) >= 4 {
		hash, data = bits.RotateLeft64(hash^uint64(binary.LittleEndian.Uint32(data))*p1, 23)*p2+p3, data[4:]
	}
	for _, b := range data {
		hash = bits.RotateLeft64(hash^uint64(b)*p5, 11) * p1
	}
	hash = (hash ^ hash>>33) * p2
	hash = (hash ^ hash>>29) * p3
	return hash ^ hash>>32
}
