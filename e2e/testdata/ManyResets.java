import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;

/** Runs Kafka's own tool once for each line of tab-separated arguments in a file, to spare a JVM start for each. */
public class ManyResets {
    public static void main(String[] args) throws Exception {
        Exit.setExitProcedure((code, message) -> {
            if (code != 0) {
                Runtime.getRuntime().halt(code);
            }
        });
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            ConsumerGroupCommand.main(line.split("\t"));
            System.out.println("\n====");
        }
    }
}
