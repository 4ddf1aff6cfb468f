import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/** Hosts Java consumers for driver.go: reads a command a line, and answers each with the member's state. */
public class Driver {
    static final ObjectMapper JSON = new ObjectMapper();
    static final Duration POLL = Duration.ofMillis(100);

    public static void main(String[] args) throws Exception {
        var members = new HashMap<String, Member>();
        var stdin = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = stdin.readLine()) != null; ) {
            JsonNode command = JSON.readTree(line);
            Member member = members.computeIfAbsent(command.get("member").asText(), name -> new Member(command));
            member.obey(command);
            System.out.println(JSON.writeValueAsString(member.state()));
        }
        Runtime.getRuntime().halt(0);
    }

    /** One application. Only its own thread touches its consumer. */
    static class Member extends Thread implements ConsumerRebalanceListener {
        final JsonNode config;
        final String kind, commitStyle;
        final double rate;
        final Properties properties = new Properties();

        volatile Map<TopicPartition, Long> blocks;
        volatile boolean hanging, closing, discarded;
        final Queue<Runnable> chores = new ConcurrentLinkedQueue<>();

        volatile boolean running, ended;
        volatile String memberId = "", failure = "";
        volatile int generation = -1, rebalances;
        final Set<TopicPartition> assignment = new ConcurrentSkipListSet<>(
            Comparator.comparing(TopicPartition::topic).thenComparing(TopicPartition::partition));
        final Map<TopicPartition, Long> first = new ConcurrentHashMap<>(), positions = new ConcurrentHashMap<>();
        final AtomicLong processed = new AtomicLong();

        KafkaConsumer<byte[], byte[]> consumer;
        final Map<TopicPartition, OffsetAndMetadata> uncommitted = new HashMap<>();
        long lastCommit = System.currentTimeMillis(), nextRecordDue = System.nanoTime();

        Member(JsonNode config) {
            this.config = config;
            kind = config.get("kind").asText();
            commitStyle = config.get("commit").asText();
            rate = config.get("rate").asDouble();
            blocks = blocks(config);
            config.get("properties").properties().forEach(p -> properties.put(p.getKey(), p.getValue().asText()));
        }

        void obey(JsonNode command) {
            switch (command.get("op").asText()) {
                case "start" -> start();
                case "block" -> {
                    blocks = blocks(command);
                    chores.add(() -> consumer.resume(consumer.paused()));
                }
                case "hang" -> hanging = true;
                case "resume" -> hanging = false;
                case "rebalance" -> chores.add(() -> consumer.enforceRebalance());
                case "close" -> closing = true;
                case "discard" -> closing = discarded = true;
                default -> { }
            }
        }

        ObjectNode state() {
            ObjectNode state = JSON.createObjectNode()
                .put("member_id", memberId).put("generation", generation).put("processed", processed.get())
                .put("rebalances", rebalances).put("running", running && !ended).put("ended", ended).put("failure", failure);
            ArrayNode owned = state.putArray("assignment"), firsts = state.putArray("first"), nexts = state.putArray("positions");
            assignment.forEach(p -> add(owned, p));
            first.forEach((p, offset) -> add(firsts, p).put("offset", offset));
            positions.forEach((p, offset) -> add(nexts, p).put("offset", offset));
            return state;
        }

        @Override
        public void run() {
            try {
                switch (kind) {
                    case "share" -> runShare();
                    case "streams", "classic-streams" -> runStreams();
                    default -> runConsumer();
                }
            } catch (Throwable e) {
                failure = e + (e.getCause() == null ? "" : ": " + e.getCause());
            }
            assignment.clear();
            ended = true;
        }

        void runConsumer() {
            consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            try {
                subscribe();
                while (!closing) {
                    if (hanging) {
                        pause(POLL.toMillis());
                        continue;
                    }
                    for (Runnable chore; (chore = chores.poll()) != null; ) chore.run();
                    ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
                    noteMembership();
                    for (TopicPartition p : records.partitions()) process(p, records.records(p));
                    if (System.currentTimeMillis() - lastCommit >= config.path("every_ms").asLong()) commit();
                }
                commit();
            } finally {
                consumer.close(CloseOptions.timeout(closeTimeout()));
            }
        }

        void subscribe() {
            if (kind.equals("standalone")) {
                for (String topic : topics(config)) {
                    consumer.partitionsFor(topic).forEach(p -> assignment.add(new TopicPartition(topic, p.partition())));
                }
                consumer.assign(assignment);
                running = true;
            } else if (!config.has("pattern")) {
                consumer.subscribe(topics(config), this);
            } else if (kind.equals("consumer")) {
                consumer.subscribe(new SubscriptionPattern(config.get("pattern").asText()), this);
            } else {
                consumer.subscribe(Pattern.compile(config.get("pattern").asText()), this);
            }
        }

        void process(TopicPartition p, List<ConsumerRecord<byte[], byte[]>> records) {
            for (var record : records) {
                first.putIfAbsent(p, record.offset());
                boolean blocked = blocks.getOrDefault(p, -1L) == record.offset();
                if (blocked || closing) {
                    if (!consumer.assignment().contains(p)) return;
                    consumer.seek(p, record.offset());
                    consumer.pause(List.of(p));
                    uncommitted.put(p, new OffsetAndMetadata(record.offset()));
                    return;
                }
                work();
                positions.put(p, record.offset() + 1);
                uncommitted.put(p, new OffsetAndMetadata(record.offset() + 1));
            }
        }

        /** Spends the time that one record takes. */
        void work() {
            if (rate > 0) {
                nextRecordDue = Math.max(nextRecordDue, System.nanoTime() - 200_000_000L) + (long) (1e9 / rate);
                while (!closing && nextRecordDue > System.nanoTime()) {
                    pause(Math.min(POLL.toMillis(), (nextRecordDue - System.nanoTime()) / 1_000_000 + 1));
                }
            }
            processed.incrementAndGet();
        }

        void commit() {
            if (uncommitted.isEmpty() || discarded || commitStyle.equals("auto") || commitStyle.equals("never")) return;
            try {
                consumer.commitSync(new HashMap<>(uncommitted), Duration.ofSeconds(10));
                uncommitted.clear();
                lastCommit = System.currentTimeMillis();
            } catch (CommitFailedException | RebalanceInProgressException | RetriableException e) {
                // Tried again after the next poll, for the partitions that are still ours.
            }
        }

        void noteMembership() {
            ConsumerGroupMetadata group = consumer.groupMetadata();
            memberId = group.memberId();
            generation = group.generationId();
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            noteMembership();
            assignment.addAll(partitions);
            rebalances++;
            running = true;
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            commit();
            onPartitionsLost(partitions);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            uncommitted.keySet().removeAll(partitions);
            assignment.removeAll(partitions);
        }

        void runShare() {
            var share = new KafkaShareConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            try {
                share.subscribe(topics(config));
                while (!closing) {
                    share.poll(POLL).forEach(record -> work());
                    running = true;
                }
            } finally {
                share.close(closeTimeout());
            }
        }

        void runStreams() throws Exception {
            var builder = new StreamsBuilder();
            builder.stream(topics(config), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())).foreach((key, value) -> work());
            var streams = new KafkaStreams(builder.build(), properties);
            try {
                streams.start();
                while (!closing) {
                    if (streams.state() == KafkaStreams.State.ERROR) throw new KafkaException("the Streams application failed");
                    running |= streams.state() == KafkaStreams.State.RUNNING;
                    pause(POLL.toMillis());
                }
            } finally {
                streams.close(closeTimeout());
            }
        }

        Duration closeTimeout() {
            return discarded ? Duration.ZERO : Duration.ofSeconds(30);
        }
    }

    static List<String> topics(JsonNode command) {
        var topics = new ArrayList<String>();
        command.path("topics").forEach(topic -> topics.add(topic.asText()));
        return topics;
    }

    static Map<TopicPartition, Long> blocks(JsonNode command) {
        var blocks = new HashMap<TopicPartition, Long>();
        command.path("blocks").forEach(b ->
            blocks.put(new TopicPartition(b.get("topic").asText(), b.get("partition").asInt()), b.get("offset").asLong()));
        return blocks;
    }

    static ObjectNode add(ArrayNode list, TopicPartition p) {
        return list.addObject().put("topic", p.topic()).put("partition", p.partition());
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(Math.max(0, milliseconds));
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
