package io.gatun.benchmarks.cases;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.Timing;
import io.gatun.benchmarks.rank.Trial;
import io.gatun.core.Borrower;
import io.gatun.core.Channel;
import io.gatun.core.Lender;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A round trip of loans: each rank of a pair borrows, reads the first value, lends in turn and releases. Two loans of each
 * rank alternate, as the buffers of a pipeline do.
 */
final class Loans implements Trial {
    static final List<Case> CASES = List.of(Case.of("loan", Loans::open)
            .as(Case.Kind.ALONE)
            .onlyAt(16 << 20)
            .forRanks(PointToPoint.PAIRS)
            .forApis(GatunApi.NAME::equals));

    private static final long BUDGET_NANOS_PER_WARM_STEP = 50;

    private final Fixture f;
    private final MemorySegment data;
    private final Lender[] lenders;
    private final Borrower borrower;
    private int turn;

    private Loans(Fixture f, Channel channel) {
        this.f = f;
        data = f.send().segment().asSlice(0, (long) f.n() * Double.BYTES);
        lenders = new Lender[] {channel.newLender(), channel.newLender()};
        borrower = channel.newBorrower();
    }

    private static Trial open(Fixture f) {
        return new Loans(f, ((GatunApi) f.api()).world().channel());
    }

    @Override
    public void step(int root) {
        if (!f.isPaired()) {
            return;
        }
        if (f.leads()) {
            lend();
        }
        double first = borrower.borrow(f.partner(), 0).get(JAVA_DOUBLE, 0);
        if (!f.leads()) {
            lend();
        }
        f.receive().buffer().put(0, first);
    }

    private void lend() {
        lenders[turn].start(data, f.partner(), 0);
        borrower.release();
        turn = 1 - turn;
        lenders[turn].await();
    }

    /** A fresh JVM has had no warm-up, and one measurement is too short for the JIT to start on these paths. */
    @Override
    public Timing.Cost measure(Timing timing) throws Exception {
        timing.once(this, (long) (timing.budget() / BUDGET_NANOS_PER_WARM_STEP) + 1);
        return timing.settled(this);
    }

    @Override
    public void check(int root) {
        if (f.isPaired()) {
            f.expect(0, 1, f.partner(), 0);
        }
    }

    @Override
    public int operations() {
        return 2;
    }

    @Override
    public void close() {
        borrower.release();
        lenders[1 - turn].await();
    }
}
