package io.gatun.core.watch;

import io.gatun.core.control.Note;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** A survey of ranks in other processes, whose answers may come late or never. One question is out at a time. */
public abstract class RemoteSurvey implements Survey {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final int size;
    private final ReentrantLock asking = new ReentrantLock(true);
    private final Map<Integer, RankView> answers = new HashMap<>();
    private int question;

    protected RemoteSurvey(int size) {
        this.size = size;
    }

    /** Passes a {@link Note.Kind#INSPECT} to its rank, or to all. Answers go to {@link #answer}. */
    protected abstract void send(Note question);

    public static boolean wantsDetails(Note question) {
        return question.number() % 2 != 0;
    }

    /** Takes a {@link Note.Kind#VIEW}. The first for each rank counts. */
    public final synchronized void answer(Note view) {
        if (view.number() == question) {
            answers.putIfAbsent(view.rank(), RankView.of(view));
            notifyAll();
        }
    }

    @Override
    public final List<RankView> ask(int rank, boolean detailed) throws InterruptedException {
        asking.lockInterruptibly();
        try {
            send(new Note(Note.Kind.INSPECT, rank, nextQuestion(detailed), ""));
            return rank == Note.ALL ? collect(0, size) : collect(rank, 1);
        } finally {
            asking.unlock();
        }
    }

    private synchronized int nextQuestion(boolean detailed) {
        answers.clear();
        question = (question | 1) + (detailed ? 2 : 1);
        return question;
    }

    /** Waits for as long as answers keep coming. */
    private synchronized List<RankView> collect(int first, int count) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        for (int known = answers.size(); known < count && deadline - System.nanoTime() > 0; known = answers.size()) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            deadline = answers.size() > known ? System.nanoTime() + PATIENCE_NANOS : deadline;
        }
        List<RankView> views = new ArrayList<>();
        for (int rank = first; rank < first + count; rank++) {
            RankView silent = RankView.of(rank, RankView.State.ACTIVE, "does not answer; it may be paused");
            views.add(answers.getOrDefault(rank, silent));
        }
        return views;
    }
}
