package io.gatun.launcher.trace;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gatun.core.control.Note;
import io.gatun.core.control.NoteStream;
import io.gatun.core.trace.Activity;
import io.gatun.core.trace.TraceRecord;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Merges the ranks' events into one file, and sums them up. While the job runs they are only put aside, in a file with no
 * name, since writing JSON would hold the ranks up. Any thread may call.
 */
public final class TraceFile {
    private final Path path;
    private final Timeline timeline;
    private final FileChannel spoolFile;
    private final NoteStream spool;
    private final List<Totals> totals = new ArrayList<>();

    /** The latest word of each wait that has not ended. */
    private final Map<RankThread, TraceRecord> unfinished = new HashMap<>();

    private @Nullable IOException failure;
    private boolean finished;

    /** Replaces the file at once, so that a bad path is known before the job runs. */
    public TraceFile(Path path, List<String> hostOfRank) throws IOException {
        this.path = path;
        try {
            timeline = new Timeline(Files.newOutputStream(path), hostOfRank);
            // On Linux this removes the name at once.
            spoolFile = FileChannel.open(Files.createTempFile("gatun-trace", null), READ, WRITE, DELETE_ON_CLOSE);
            spool = new NoteStream(Channels.newInputStream(spoolFile), Channels.newOutputStream(spoolFile));
        } catch (IOException e) {
            throw cannotWrite(e);
        }
        hostOfRank.forEach(_ -> totals.add(new Totals()));
    }

    private IOException cannotWrite(IOException cause) {
        return new IOException("cannot write the trace " + path + ": " + cause, cause);
    }

    /** Takes a {@link Note.Kind#TRACE}. A full disk does not end the job; {@link #finish()} tells of it. */
    public synchronized void add(Note batch) {
        if (finished || failure != null) {
            return;
        }
        try {
            spool.send(batch);
        } catch (IOException e) {
            failure = e;
        }
    }

    private void add(int rank, TraceRecord event) throws IOException {
        RankThread rankThread = new RankThread(rank, event.thread());
        if (event.activity() == Activity.STALL) {
            unfinished.put(rankThread, event);
            return;
        }
        if (event.activity() == Activity.WAIT || event.activity() == Activity.COLLECTIVE) {
            unfinished.remove(rankThread);
        }
        write(rank, event);
    }

    private void write(int rank, TraceRecord event) throws IOException {
        totals.get(rank).add(event);
        timeline.add(rank, event);
    }

    /** Completes the file, and gives a table with a line for each rank. */
    public synchronized List<String> finish() throws IOException {
        finished = true;
        try (timeline;
                spoolFile) {
            if (failure != null) {
                throw failure;
            }
            for (spoolFile.position(0); spoolFile.position() < spoolFile.size(); ) {
                Note batch = spool.receive();
                for (TraceRecord event : TraceRecord.readAll(batch.data())) {
                    add(batch.rank(), event);
                }
            }
            for (Map.Entry<RankThread, TraceRecord> wait : unfinished.entrySet()) {
                write(wait.getKey().rank(), wait.getValue());
            }
        } catch (IOException e) {
            throw cannotWrite(e);
        }
        List<String> lines = new ArrayList<>(List.of("the trace is in " + path, Totals.HEADING));
        for (int rank = 0; rank < totals.size(); rank++) {
            lines.add(totals.get(rank).row(rank));
        }
        return lines;
    }
}
