package io.gatun.core.watch;

import io.gatun.core.control.Note;
import java.util.List;

/** Asks the ranks of a job what they are doing. Any thread may call. */
public interface Survey {
    /**
     * The views of all ranks in order, or of just one.
     *
     * @param rank a rank, or {@link Note#ALL}
     */
    List<RankView> ask(int rank, boolean detailed) throws InterruptedException;

    /** What each rank is doing, in words. */
    default List<String> describe() throws InterruptedException {
        return JobReport.lines(ask(Note.ALL, true));
    }

    /** Waits until the ranks are worth another look. Returns false if the job is over. */
    default boolean awaitNextLook() throws InterruptedException {
        Thread.sleep(DeadlockWatch.PERIOD);
        return true;
    }
}
