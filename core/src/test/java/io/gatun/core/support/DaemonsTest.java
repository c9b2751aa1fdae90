package io.gatun.core.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.bindings.linux.ErrnoException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;

class DaemonsTest {
    private static final int EMFILE = 24;

    @Test
    void aKeptTaskOutlastsShortagesAndAnyOtherFailureIsReportedDespiteThem() {
        Error lasting = new NoClassDefFoundError();
        Deque<Error> failures = new ArrayDeque<>(
                List.of(new OutOfMemoryError(), new InternalError(new ErrnoException("socket", EMFILE)), lasting));
        List<Throwable> reports = new ArrayList<>();
        Runnable task = () -> {
            throw failures.removeFirst();
        };
        Daemons.awaitEnd(Daemons.keep("kept", task, failure -> {
            reports.add(failure);
            if (reports.size() == 1) {
                throw new OutOfMemoryError();
            }
        }));
        assertThat(reports).containsExactly(lasting, lasting);
    }

    @Test
    void anInterruptEndsTheWaitForALastingShortage() throws InterruptedException {
        Thread thread = Daemons.keep("kept", () -> {
            throw new OutOfMemoryError();
        });
        thread.join(100);
        assertThat(thread.isAlive()).isTrue();
        thread.interrupt();
        thread.join();
    }
}
