package write

import (
	"github.com/IBM/sarama"

	"lagtop/model"
)

// PartitionOf is where Java's producer puts a key, among that many partitions.
func PartitionOf(key []byte, partitions int32) int32 {
	return partitionBy(sarama.NewMurmur2Partitioner, key, partitions)
}

// UsualPartitions is where the default partitioners of Java (murmur2), librdkafka (CRC-32) and sarama (FNV-1a) put a key, in that order.
func UsualPartitions(key []byte, partitions int32) []int32 {
	return []int32{
		PartitionOf(key, partitions),
		partitionBy(sarama.NewConsistentCRCHashPartitioner, key, partitions),
		partitionBy(sarama.NewHashPartitioner, key, partitions),
	}
}

func partitionBy(partitioner sarama.PartitionerConstructor, key []byte, partitions int32) int32 {
	number, _ := partitioner("").Partition(&sarama.ProducerMessage{Key: sarama.ByteEncoder(key)}, partitions) // bytes always encode
	return number
}

// PartitionOfCopy is where a record goes in another topic. It keeps its number if the topics have
// equally many partitions, whatever partitioner chose it; if not, a key goes where Java would put it.
func PartitionOfCopy(record *model.Record, to *model.Topic, samePartitionCount bool) int32 {
	count := int32(len(to.Leaders))
	if record.Key != nil && !samePartitionCount {
		return PartitionOf(record.Key, count)
	}
	return record.Partition % count
}
