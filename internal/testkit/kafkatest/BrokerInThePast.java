import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Time;
import sun.misc.Unsafe;

/** A broker whose wall clock is behind. Takes its properties, and a file whose eight bytes say by how many milliseconds. */
public class BrokerInThePast {
  public static void main(String[] args) throws Exception {
    ByteBuffer behind = FileChannel.open(Path.of(args[1])).map(FileChannel.MapMode.READ_ONLY, 0, Long.BYTES);
    Time system = Time.SYSTEM;
    Object clock = Proxy.newProxyInstance(Time.class.getClassLoader(), new Class<?>[] {Time.class}, (self, method, arguments) ->
        method.getName().equals("milliseconds") ? (Object) (system.milliseconds() - behind.getLong(0)) : method.invoke(system, arguments));

    // The group coordinator takes Time.SYSTEM whatever clock its broker was given, so the constant itself is replaced.
    Field instance = Unsafe.class.getDeclaredField("theUnsafe"), constant = Time.class.getField("SYSTEM");
    instance.setAccessible(true);
    Unsafe unsafe = (Unsafe) instance.get(null);
    unsafe.putObject(unsafe.staticFieldBase(constant), unsafe.staticFieldOffset(constant), clock);
    kafka.Kafka.main(new String[] {args[0]});
  }
}
