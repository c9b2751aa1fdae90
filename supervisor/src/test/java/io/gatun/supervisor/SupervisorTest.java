package io.gatun.supervisor;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.control.Note;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(10)
class SupervisorTest {
    @Test
    void anAbortIsWeighedByItsCauseAndNotByItsStatus() throws InterruptedException {
        assertThat(verdictAfter(Note.abort(0, 74, "why", false)))
                .isEqualTo(new Failure(74, "rank 0 on a aborted the job with status 74: why"));
        assertThat(verdictAfter(Note.abort(0, 5, "why", true)))
                .isEqualTo(new Failure(3, "rank 1 on b exited with status 3"));
    }

    private static Failure verdictAfter(Note abort) throws InterruptedException {
        Supervisor supervisor = new Supervisor(List.of("a", "b"), false, _ -> {});
        supervisor.accept(abort);
        supervisor.accept(new Note(Note.Kind.EXITED, 1, 3, ""));
        return supervisor.await().orElseThrow();
    }
}
