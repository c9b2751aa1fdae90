package io.gatun.file;

import io.gatun.Communicator;
import io.gatun.bindings.linux.DiskFile;
import io.gatun.bindings.linux.ErrnoException;
import io.gatun.core.Confinement;
import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.data.Datatype;
import io.gatun.internal.Interrupts;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One collective read or write of finely interleaved data, which turns many short system calls into a few long ones.
 *
 * <p>In each round every aggregator has one window of the file. A rank whose {@link Spans span} meets a window sends its
 * aggregator the places that it has there, and their data follow in one direction or the other. Views ascend, so those
 * data are one stretch of the rank's stream.
 */
final class TwoPhase {
    private static final int PLACES = SharedPointer.TAG + 1;
    private static final int DATA = SharedPointer.TAG + 2;

    /** A rank's part of one window. {@code row} has its data from {@code at} on. */
    private record Part(int aggregator, long skip, long bytes, Vectors places, MemorySegment row, long at) {}

    private final Communicator ranks;
    private final DiskFile file;
    private final Scratch scratch;
    private final FileTransfer access;
    private final Spans spans;
    private final int[] aggregators;
    private final int window;
    private final List<Request> requests = new ArrayList<>();
    private final List<MemorySegment> borrowed = new ArrayList<>();
    private @Nullable RuntimeException failure;

    TwoPhase(Communicator ranks, DiskFile file, Scratch scratch, FileTransfer access, Spans spans, Aggregation how) {
        this.ranks = ranks;
        this.file = file;
        this.scratch = scratch;
        this.access = access;
        this.spans = spans;
        aggregators = how.choose(ranks.channel());
        window = how.windowBytes();
    }

    /** A rank whose system call or buffer fails goes on with the exchange, so that nobody waits, and throws at its end. */
    void run() {
        long last = (spans.end() - 1) / window;
        try {
            for (long first = spans.start() / window; first <= last; first += aggregators.length) {
                round(first, (int) Math.min(aggregators.length, last + 1 - first));
            }
        } catch (RuntimeException | Error e) {
            giveUp(e);
            throw e;
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Releases the ranks that wait for this one, and gets the caller's buffer back from the transfers. */
    private void giveUp(Throwable cause) {
        if (cause instanceof GatunException known) {
            ranks.channel().revoke(known.kind(), String.valueOf(known.getMessage()));
        } else {
            ranks.channel()
                    .revoke(GatunException.Kind.PEER, "rank " + ranks.rank() + " failed in a file access: " + cause);
        }
        ranks.revoke();
        for (Request request : requests) {
            try {
                Interrupts.await(request);
            } catch (GatunException revoked) {
                // It has ended, which is all that matters now.
            }
        }
    }

    private void round(long firstWindow, int windows) {
        List<Part> parts = new ArrayList<>();
        long ownOrigin = -1;
        Part own = null;
        for (long index = firstWindow; index < firstWindow + windows; index++) {
            int aggregator = aggregators[(int) (index % aggregators.length)];
            long origin = index * window;
            Part part = spans.meets(ranks.rank(), origin, window) ? offer(aggregator, origin) : null;
            if (part != null) {
                parts.add(part);
            }
            if (aggregator == ranks.rank()) {
                ownOrigin = origin;
                own = part;
            }
        }
        if (ownOrigin >= 0 && access.writing()) {
            writeWindow(ownOrigin, own);
        } else if (ownOrigin >= 0) {
            readWindow(ownOrigin, own);
        }
        awaitRequests();
        for (Part part : parts) {
            if (!access.writing() && !isInPlace(part.aggregator)) {
                attempt(() -> access.exchange(part.skip, part.row, part.bytes));
            }
        }
        borrowed.forEach(scratch::give);
        borrowed.clear();
    }

    /** The engine would copy a confined buffer for a non-blocking transfer, and into memory that is not reused. */
    private boolean isInPlace(int aggregator) {
        return access.type().isContiguous() && (aggregator == ranks.rank() || !Confinement.isConfined(access.data()));
    }

    private Part offer(int aggregator, long origin) {
        long end = access.position() + access.bytes();
        long from = access.map().positionOf(origin, access.position(), end);
        long bytes = access.map().positionOf(origin + window, from, end) - from;
        long skip = from - access.position();
        Vectors places = new Vectors();
        access.map().describe(from, bytes, places);
        Part part = isInPlace(aggregator)
                ? new Part(aggregator, skip, bytes, places, access.data(), access.offset() + skip)
                : new Part(aggregator, skip, bytes, places, borrow(bytes), 0);
        boolean started = attempt(() -> startData(part));
        Part offered = started ? part : new Part(aggregator, 0, 0, new Vectors(), MemorySegment.NULL, 0);
        if (aggregator != ranks.rank()) {
            if (!started) {
                requests.add(startTransfer(offered));
            }
            requests.add(ranks.startSend(offered.places.message(), aggregator, PLACES));
        }
        return offered;
    }

    private void startData(Part part) {
        if (access.writing() && !isInPlace(part.aggregator)) {
            access.exchange(part.skip, part.row, part.bytes);
        }
        if (part.aggregator != ranks.rank()) {
            requests.add(startTransfer(part));
        }
    }

    private Request startTransfer(Part part) {
        return access.writing()
                ? ranks.startSend(part.row, part.at, part.bytes, Datatype.PACKED, part.aggregator, DATA)
                : ranks.startReceive(part.row, part.at, part.bytes, Datatype.PACKED, part.aggregator, DATA);
    }

    private void writeWindow(long origin, @Nullable Part own) {
        MemorySegment image = borrow(window);
        MemorySegment row = borrow(window);
        List<Vectors> all = new ArrayList<>();
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (rank == ranks.rank() && own != null) {
                attempt(() -> own.places.move(image, origin, own.row, own.at, true));
                all.add(own.places);
            } else if (spans.meets(rank, origin, window)) {
                Vectors places = receivePlaces(rank);
                Request data = ranks.startReceive(row, rank, DATA);
                endure(() -> Interrupts.await(data));
                places.move(image, origin, row, 0, true);
                all.add(places);
            }
        }
        // Other aggregators need this rank's help with its data, which they would not get during the write.
        awaitRequests();
        long first = Math.max(origin, spans.start());
        int bytes = (int) (Math.min(origin + window, spans.end()) - first);
        Coverage.forEach(
                all, first, bytes, (from, to) -> attempt(() -> file.write(from, image, from - origin, to - from)));
    }

    private void readWindow(long origin, @Nullable Part own) {
        MemorySegment image = borrow(window);
        long start = Math.max(origin, spans.start());
        long bytes = Math.min(origin + window, spans.end()) - start;
        attempt(() -> {
            long got = file.read(start, image, start - origin, bytes);
            // Spans end with the file, so this is empty unless someone has cut the file since.
            image.asSlice(start - origin + got, bytes - got).fill((byte) 0);
        });
        MemorySegment row = borrow(window);
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (rank == ranks.rank() && own != null) {
                attempt(() -> own.places.move(image, origin, own.row, own.at, false));
            } else if (spans.meets(rank, origin, window)) {
                Vectors places = receivePlaces(rank);
                places.move(image, origin, row, 0, false);
                int reader = rank;
                endure(() -> ranks.send(row, 0, places.bytes(), Datatype.PACKED, reader, DATA));
            }
        }
    }

    private Vectors receivePlaces(int rank) {
        Vectors places = new Vectors();
        long bytes = Interrupts.ignoredBy(() -> ranks.probe(rank, PLACES)).bytes();
        Interrupts.await(ranks.startReceive(places.roomFor(bytes), rank, PLACES));
        return places;
    }

    /** Runs a step that no other rank waits for, unless one has failed, and tells whether all is still well. */
    private boolean attempt(Runnable step) {
        if (failure == null) {
            endure(step);
        }
        return failure == null;
    }

    /** Keeps a failure of the file or of a buffer for the end. An arena that is closed gives an IllegalStateException. */
    private void endure(Runnable step) {
        try {
            step.run();
        } catch (ErrnoException | IllegalStateException | GatunException e) {
            if (e instanceof GatunException other && other.kind() != GatunException.Kind.BUFFER) {
                throw e;
            }
            failure = failure == null ? e : failure;
        }
    }

    private MemorySegment borrow(long bytes) {
        borrowed.add(scratch.take(bytes));
        return borrowed.getLast();
    }

    private void awaitRequests() {
        requests.forEach(request -> endure(() -> Interrupts.await(request)));
        requests.clear();
    }
}
