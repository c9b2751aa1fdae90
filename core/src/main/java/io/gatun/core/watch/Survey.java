package io.gatun.core.watch;

import java.util.List;

/** Asks the ranks of a job what they are doing. Any thread may call. */
public interface Survey {
    /**
     * The views of all ranks in order, or of just one.
     *
     * @param rank a rank, or {@link io.gatun.core.bootstrap.Note#ALL}
     */
    List<RankView> ask(int rank, boolean detailed) throws InterruptedException;
}
