package io.gatun;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.collectives.Collective;
import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.simulation.Conditions;
import io.gatun.core.simulation.Simulation;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a collective was given can be collected once it has ended. The parameter is ranks a node. */
class CollectiveRetentionTest {
    private static final int RANKS = 3;

    private static final class Watch {
        final List<Object> kept = new ArrayList<>();
        final List<WeakReference<Object>> dropped = new ArrayList<>();
        final List<String> names = new ArrayList<>();

        void expectGone(String name, Object... objects) {
            for (Object object : objects) {
                dropped.add(new WeakReference<>(object));
                names.add(object.getClass().getSimpleName() + " of " + name);
            }
        }

        List<String> survivors() {
            System.gc();
            List<String> left = new ArrayList<>();
            for (int i = 0; i < dropped.size(); i++) {
                if (!dropped.get(i).refersTo(null)) {
                    left.add(names.get(i));
                }
            }
            return left;
        }
    }

    private static void assertAllGone(int perNode, BiConsumer<Communicator, Watch> body) {
        Watch watch = new Watch();
        try (Simulation simulation = new Simulation(Conditions.calm(RANKS).withRanksPerNode(perNode))) {
            simulation.each(channel -> {
                Communicator world = new Communicator(channel);
                watch.kept.add(world);
                body.accept(world, watch);
                simulation.compute(channel.rank(), 10);
            });
            assertThat(watch.survivors()).isEmpty();
        } finally {
            Reference.reachabilityFence(watch);
        }
    }

    /** On a communicator of its own, so that no later call takes the place of this one. */
    private static Communicator fresh(Communicator world, Watch watch) {
        Communicator own = world.duplicate();
        watch.kept.add(own);
        own.barrier();
        return own;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, RANKS})
    void buffersDatatypesAndOperationsOfEndedCalls(int perNode) {
        assertAllGone(perNode, (world, watch) -> {
            for (Collective kind : Collective.values()) {
                for (int form = 0; form < 9; form++) {
                    Manner manner = Manner.ALL.get(form % 3);
                    Communicator own = fresh(world, watch);
                    Invocation call = new Invocation(own, kind, form < 6 ? 2 : 3000);
                    if (form >= 3) {
                        int rank = world.rank();
                        call.typed(Datatype.LONG.contiguous(1)).op =
                                Op.commutative((_, _, _, _) -> assertThat(rank).isNotNegative());
                        call.unequal = form % 2 == 0 && Invocation.hasUnequalForm(kind);
                        watch.expectGone(manner + " " + call, call.sendType, call.op);
                    }
                    watch.expectGone(manner + " " + call, call.send, call.receive, call.incoming);
                    Request request = manner.begin(own, call);
                    if (request != null) {
                        request.await();
                    }
                    watch.kept.add(manner == Manner.NONBLOCKING ? request : null);
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, RANKS})
    void buffersOfRefusedAndFailedCalls(int perNode) {
        assertAllGone(perNode, (world, watch) -> {
            for (Manner manner : Manner.values()) {
                for (boolean refused : new boolean[] {true, false}) {
                    Communicator own = fresh(world, watch);
                    world.barrier();
                    Invocation call = new Invocation(own, Collective.ALL_REDUCE, 2);
                    call.op = refused ? Op.MAX_LOC : world.rank() == 0 ? Op.MAX : Op.SUM;
                    watch.expectGone(manner + (refused ? " refusal" : " failure"), call.send, call.receive);
                    assertThatThrownBy(() -> manner.run(own, call)).isInstanceOf(GatunException.class);
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, RANKS})
    void aDroppedCommunicator(int perNode) {
        assertAllGone(perNode, (world, watch) -> {
            Communicator own = world.duplicate();
            for (Collective kind : Collective.values()) {
                Invocation call = new Invocation(own, kind, 2);
                Request.awaitAll(Manner.NONBLOCKING.begin(own, call), Manner.NONBLOCKING.begin(own, call));
                Manner.BLOCKING.run(own, call);
            }
            watch.expectGone("a duplicate", own, own.channel(), own.algorithms());
        });
    }
}
