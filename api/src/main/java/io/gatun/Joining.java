package io.gatun;

import io.gatun.collectives.BlockingCollectives;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Group;
import io.gatun.core.ProcessId;
import io.gatun.internal.Texts;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins two groups whose processes may belong to different jobs, and parts them again. All that they know of each other
 * passes between their roots, over a line that swaps one text for another.
 */
final class Joining {
    /** Far from the keys that others derive contexts with. */
    private static final long PARTING_KEY = 0x7061_7274_696e_6721L;

    private final Communicator local;
    private final int root;
    private final UnaryOperator<String> line;
    private final Acquaintances acquaintances;

    /** Only the root uses the line. */
    Joining(Communicator local, int root, UnaryOperator<String> line) {
        this.local = local;
        this.root = root;
        this.line = line;
        acquaintances = local.job().dynamics().acquaintances;
    }

    /** A line to another root that this one has a communicator with. */
    static UnaryOperator<String> lineOver(Communicator local, @Nullable Communicator atRoot, int otherRoot, int tag) {
        return mine -> {
            BridgeSwap swap =
                    new BridgeSwap(Objects.requireNonNull(atRoot), otherRoot, tag, Texts.encode(mine), _ -> {});
            return new String(swap.runFor(local), StandardCharsets.UTF_8);
        };
    }

    static boolean spansJobs(Group one, Group other) {
        long job = one.member(0).job();
        return one.union(other).members().stream().anyMatch(process -> process.job() != job);
    }

    /** Collective over both groups. When it returns anywhere, every process can be reached by all of the other group. */
    Channel join() {
        List<Passport> theirs = swapPassports();
        if (theirs.stream().anyMatch(passport -> local.group().rankOf(passport.process()) != Group.ABSENT)) {
            throw new GatunException(Kind.GROUP, "a process is in both groups of an intercommunicator");
        }
        acquaintances.hold(theirs);
        try {
            String ours = Texts.allGather(local, acquaintances.obstacle(theirs)).stream()
                    .filter(obstacle -> !obstacle.isEmpty())
                    .findFirst()
                    .orElse("");
            long context = Long.parseLong(Texts.fromRoot(local, root, () -> agreeOnContext(ours)));
            Group remote = new Group(theirs.stream().map(Passport::process).toList());
            return local.channel().open(context, local.group(), remote);
        } finally {
            acquaintances.letGo(theirs);
        }
    }

    /** Opening the network changes passports, so then they are swapped again. */
    private List<Passport> swapPassports() {
        List<Passport> all = swapOnce();
        all = acquaintances.openNetworkFor(all) ? swapOnce() : all;
        return all.subList(local.size(), all.size());
    }

    /** This group's passports, and then the other's. */
    private List<Passport> swapOnce() {
        List<String> ours = Texts.allGather(local, acquaintances.passport().line());
        String theirs = Texts.fromRoot(local, root, () -> line.apply(String.join("\n", ours)));
        return Stream.concat(ours.stream(), theirs.lines()).map(Passport::parse).toList();
    }

    private String agreeOnContext(String obstacle) {
        long proposal = local.channel().newContext();
        String[] theirs = line.apply(proposal + " " + obstacle).split(" ", 2);
        if (!obstacle.isEmpty() || !theirs[1].isEmpty()) {
            throw new GatunException(Kind.PORT, obstacle.isEmpty() ? theirs[1] : obstacle);
        }
        return Long.toString(Math.min(proposal, Long.parseLong(theirs[0])));
    }

    /** Closes a communicator on all ranks. Each pair from different jobs that shares no other then gives up its link. */
    static void disconnect(Communicator communicator) {
        Group local = communicator.group();
        Group remote = communicator.remoteGroup();
        boolean spansJobs = spansJobs(local, remote);
        Group all = new Group(local.union(remote).members().stream().sorted().toList());
        try {
            communicator.barrier();
        } catch (GatunException e) {
            if (e.kind() != Kind.STATE) {
                communicator.close();
            }
            if (spansJobs && e.kind() == Kind.REVOKED) {
                // The revocation may have come too late for others, who are past the barrier.
                whileParting(communicator.channel(), all, BlockingCollectives::revoke);
            }
            throw e;
        }
        communicator.close();
        if (spansJobs) {
            Acquaintances acquaintances = communicator.job().dynamics().acquaintances;
            Set<ProcessId> offer = acquaintances.offer(all.members());
            List<ProcessId> agreed = List.of();
            try {
                agreed = compareOffers(communicator.channel(), all, offer);
            } finally {
                acquaintances.part(offer, agreed);
            }
        }
    }

    private static void whileParting(Channel closed, Group all, Consumer<BlockingCollectives> call) {
        try (Channel channel = closed.open(closed.deriveContext(PARTING_KEY), all, all);
                BlockingCollectives collectives = new BlockingCollectives(channel)) {
            call.accept(collectives);
        }
    }

    private static List<ProcessId> compareOffers(Channel closed, Group all, Set<ProcessId> offer) {
        byte[] ours = new byte[all.size()];
        byte[] theirs = new byte[all.size()];
        offer.forEach(process -> ours[all.rankOf(process)] = 1);
        whileParting(closed, all, both -> both.allToAll(MemorySegment.ofArray(ours), MemorySegment.ofArray(theirs)));
        List<ProcessId> agreed = new ArrayList<>(offer);
        agreed.removeIf(process -> theirs[all.rankOf(process)] == 0);
        return agreed;
    }
}
