package io.gatun;

import io.gatun.core.GatunException;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.bootstrap.LauncherBootstrap;
import io.gatun.core.bootstrap.Questions;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.inspect.Inspector;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.LibraryThread;
import io.gatun.core.support.Shortages;
import io.gatun.core.trace.TraceStream;
import io.gatun.core.trace.Tracing;
import io.gatun.core.watch.DeadlockWatch.Policy;
import io.gatun.core.watch.JobReport;
import io.gatun.core.watch.RankView;
import io.gatun.core.watch.RemoteSurvey;
import io.gatun.core.watch.StatusDesk;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets others see what a rank does: in hang reports, in {@code gatun status} and in traces. Its thread and sockets come
 * only once the job has run for a moment, so that start-up pays nothing. Any thread may call.
 */
final class Oversight implements Runnable, AutoCloseable {
    /** What the program has promised about its threads. */
    enum Promise {
        NONE,
        FUNNELED,
        /** As {@link #FUNNELED}, for as long as the JVM has no other thread of the program's. */
        ALONE
    }

    private static final int QUIET_TICKS = 2;

    volatile Promise promise = Promise.NONE;

    private final Communicator world;
    private final Bootstrap bootstrap;
    private final BooleanSupplier hasPorts;
    private final Inspector inspector;
    private final Policy policy;
    private final Tracing tracing;
    private final Thread joiner = Thread.currentThread();
    private int ticks;

    // Guarded by this.
    private @Nullable Thread attendant;
    private @Nullable Questions questions;

    // The attendant's, until it has ended.
    private @Nullable StatusDesk desk;
    private @Nullable Inquiry inquiry;

    private volatile boolean closed;

    Oversight(Communicator world, Bootstrap bootstrap, BooleanSupplier hasPorts) {
        this.world = world;
        this.bootstrap = bootstrap;
        this.hasPorts = hasPorts;
        inspector = Engine.inspectorOf(world.channel());
        policy = Policy.of(world.channel().settings());
        boolean traced = !world.channel().settings().text(TraceStream.WANTED).isEmpty();
        tracing = new Tracing(
                world.rank(),
                traced && bootstrap instanceof LauncherBootstrap launched
                        ? new TraceStream(world.rank(), launched.newConnection())
                        : null);
        inspector.recordWith(tracing.recorder());
        inspector.everyTick(this);
    }

    /** The service thread's tick. */
    @Override
    public void run() {
        tracing.tick();
        inspector.recordWith(tracing.recorder());
        if (ticks < QUIET_TICKS) {
            // Counted afterwards, so that a tick that meets a shortage is made up for.
            if (ticks == QUIET_TICKS - 1 && !(bootstrap instanceof LocalJob.Seat)) {
                startAttendant();
            }
            ticks++;
        }
    }

    private synchronized void startAttendant() {
        if (!isClosed()) {
            attendant = Daemons.keep("gatun-watch-" + world.rank(), this::attend, this::fail);
        }
    }

    /** It runs again after a shortage. */
    private void attend() {
        try {
            if (isClosed()) {
                return;
            } else if (bootstrap instanceof LauncherBootstrap launched) {
                questionsOf(launched)
                        .answerAll(question ->
                                view(RemoteSurvey.wantsDetails(question)).toNote(question.number()));
            } else {
                attendWithoutLauncher();
            }
        } catch (GatunException e) {
            if (Shortages.is(e)) {
                throw e;
            }
            if (!isClosed() && !inspector.isClosed()) {
                LoggerFactory.getLogger(Gatun.class)
                        .warn("rank {} gives no hang reports: {}", world.rank(), e.toString());
            }
        } catch (InterruptedException closing) {
            // The thread's work is done.
        }
    }

    /** Without that thread the rank might wait for ever, for a rank that has died or in a deadlock. */
    private void fail(Throwable cause) {
        if (!isClosed()) {
            inspector.failAll(new GatunException(
                    GatunException.Kind.RESOURCE,
                    "the watch thread of rank " + world.rank() + " failed: " + cause,
                    cause));
        }
    }

    private synchronized Questions questionsOf(LauncherBootstrap launched) {
        if (questions == null) {
            questions = launched.questions();
        }
        if (isClosed()) {
            questions.close();
        }
        return questions;
    }

    private void attendWithoutLauncher() throws InterruptedException {
        if (desk == null) {
            String title = "job %016x of %d ranks".formatted(bootstrap.jobId(), world.size());
            desk = new StatusDesk(() -> title + "\n  " + String.join("\n  ", JobReport.lines(List.of(view(true)))));
        }
        if (inquiry == null) {
            inquiry = new Inquiry(world.channel(), this::view);
        }
        inquiry.listen();
        if (world.rank() == 0 && policy != Policy.IGNORE) {
            inquiry.watch();
        }
    }

    RankView view(boolean detailed) {
        if (policy == Policy.IGNORE && !detailed) {
            return RankView.of(world.rank(), RankView.State.ACTIVE, "is not watched");
        }
        return inspector.view(detailed, inspector.isStalled() ? doubts() : List.of("has only begun to wait"));
    }

    private List<String> doubts() {
        List<String> doubts = new ArrayList<>();
        if (promise == Promise.NONE) {
            doubts.add("may yet be called by another thread (see Gatun.declareFunneled and MPI.THREAD_FUNNELED)");
        } else if (promise == Promise.ALONE && hasOtherThreads()) {
            doubts.add("has other threads, which may yet call");
        }
        if (hasPorts.getAsBoolean()) {
            doubts.add("has an open port");
        }
        if (policy != Policy.END) {
            doubts.add("has GATUN_DEADLOCK=report");
        }
        return doubts;
    }

    /** Virtual threads show by their carriers. The JDK keeps its own threads in two groups. */
    private boolean hasOtherThreads() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> {
            ThreadGroup group = thread.getThreadGroup();
            boolean isJdks = group == null
                    || List.of("system", "InnocuousThreadGroup").contains(group.getName())
                    || thread.getName().equals("DestroyJavaVM");
            return !isJdks && !thread.equals(joiner) && !(thread instanceof LibraryThread);
        });
    }

    boolean isClosed() {
        return closed;
    }

    /** Hands over the events so far, ahead of something that may end the process. */
    void endTrace() {
        tracing.close();
    }

    /** When it returns, the thread and the sockets are gone. */
    @Override
    public void close() {
        Thread thread;
        synchronized (this) {
            closed = true;
            thread = attendant;
            if (questions != null) {
                questions.close();
            }
        }
        endTrace();
        if (thread != null) {
            thread.interrupt();
            Daemons.awaitEnd(thread);
            CloseHelper.closeAll(inquiry, desk);
        }
    }
}
