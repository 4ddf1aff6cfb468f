// Writes order.avro with Apache Avro 1.12.0. From the directory above: java -cp 'AVRO_JARS/*' write/WriteAvro.java
import java.io.*;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.*;
import java.util.*;
import org.apache.avro.*;
import org.apache.avro.data.TimeConversions.*;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;
import org.apache.avro.util.TimePeriod;

public class WriteAvro {
  public static void main(String[] args) throws IOException {
    var parser = new Schema.Parser();
    var total = new GenericData.Record(parser.parse(new File("money.avsc")));
    total.put("amount", new BigDecimal("-1234567890123456789012.50"));
    total.put("currency", new GenericData.EnumSymbol(total.getSchema().getField("currency").schema(), "GBP"));

    var order = new GenericData.Record(parser.parse(new File("order.avsc")));
    order.put("id", 9007199254740993L);
    order.put("uuid", UUID.fromString("123e4567-e89b-12d3-a456-426614174000"));
    order.put("total", total);
    order.put("discount", new BigDecimal("0.0750"));
    order.put("exact", new BigDecimal("3.14159"));
    order.put("day", LocalDate.parse("1969-07-20"));
    order.put("opens", LocalTime.parse("08:30:00.250"));
    order.put("closes", LocalTime.parse("23:59:59.999999"));
    order.put("placed", Instant.parse("2026-03-29T01:30:00.007Z"));
    order.put("paid", Instant.parse("1969-12-31T23:59:59.999999Z"));
    order.put("traced", Instant.parse("2026-03-29T01:30:00.123456789Z"));
    order.put("local", LocalDateTime.parse("2026-03-29T02:30:00"));
    var term = order.getSchema().getField("term").schema();
    order.put("term", new Conversions.DurationConversion().toFixed(TimePeriod.of(1, 2, 3), term, LogicalTypes.duration()));
    order.put("note", "订单 \"42\"\n");
    order.put("gift", true);
    order.put("weight", 0.1f);
    order.put("score", Double.NaN);
    order.put("token", ByteBuffer.wrap(new byte[] {0, -1}));
    order.put("tags", List.of("a", ""));
    order.put("stock", Map.of("mug", -3));

    var data = new GenericData();
    List.<Conversion<?>>of(new Conversions.DecimalConversion(), new Conversions.BigDecimalConversion(), new Conversions.UUIDConversion(),
        new DateConversion(), new TimeMillisConversion(), new TimeMicrosConversion(),
        new TimestampMillisConversion(), new TimestampMicrosConversion(), new TimestampNanosConversion(),
        new LocalTimestampMillisConversion()).forEach(data::addLogicalTypeConversion);
    try (var out = new FileOutputStream("order.avro")) {
      var encoder = EncoderFactory.get().blockingBinaryEncoder(out, null);
      new GenericDatumWriter<GenericRecord>(order.getSchema(), data).write(order, encoder);
      encoder.flush();
    }
  }
}
