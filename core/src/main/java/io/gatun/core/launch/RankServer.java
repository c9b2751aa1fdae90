package io.gatun.core.launch;

import io.gatun.core.bootstrap.LocalSocket;
import io.gatun.core.bootstrap.Note;
import io.gatun.core.bootstrap.Note.Kind;
import io.gatun.core.bootstrap.Wire;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import io.gatun.core.support.Shortages;
import io.gatun.core.watch.RankView;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Answers the ranks of one host on an abstract Unix socket, so with no port and no file. A request is passed on before it
 * is answered, so the supervisor always hears of it before it hears that the rank has ended. Any thread may call.
 */
final class RankServer {
    static final int MOST_STRANGERS = 256;

    private final String name = "gatun-launcher-" + Secrets.newText();
    private final JobIdentity job;
    private final Consumer<Note> supervisor;
    private final LocalSocket listener;
    private final Map<Integer, String> classesOfRank = new ConcurrentHashMap<>();
    private final Map<Integer, Integer> joinsOfRank = new ConcurrentHashMap<>();
    private final Map<Integer, Wire> joined = new ConcurrentHashMap<>();

    /** The ranks that take questions and owe no answer. A paused rank is not asked again, or its socket would fill up. */
    private final Map<Integer, Wire> askable = new ConcurrentHashMap<>();

    private final Map<Integer, Wire> watched = new ConcurrentHashMap<>();
    private final List<Note> deaths = new CopyOnWriteArrayList<>();
    private final Set<LocalSocket> connections = ConcurrentHashMap.newKeySet();

    /** Other users' connections that have not shown the secret, oldest first. Some may be ranks that run under sudo. */
    private final Deque<LocalSocket> strangers = new ArrayDeque<>();

    private final Predicate<LocalSocket> isOwnUsers;

    /** Accepted, and not yet served. */
    private @Nullable LocalSocket newcomer;

    RankServer(JobIdentity job, Consumer<Note> supervisor) throws IOException {
        this(job, supervisor, LocalSocket::leadsToOwnUser);
    }

    RankServer(JobIdentity job, Consumer<Note> supervisor, Predicate<LocalSocket> isOwnUsers) throws IOException {
        this.isOwnUsers = isOwnUsers;
        this.job = job;
        this.supervisor = supervisor;
        listener = LocalSocket.listen(name);
        Daemons.keep("gatun-accept", this::acceptAll);
    }

    String rendezvous() {
        return "@" + name;
    }

    void expect(RankSpec spec) {
        classesOfRank.put(spec.rank(), spec.classes());
    }

    void send(Note note) {
        if (note.kind() == Kind.DIED) {
            deaths.add(note);
            watched.values().forEach(rank -> send(note, rank));
        } else if (note.kind() != Kind.INSPECT) {
            // A copy, because a rank that has its answer may leave and join again while the others get theirs.
            for (Wire rank : joined.values().toArray(new Wire[0])) {
                send(note, rank);
            }
        } else if (note.rank() == Note.ALL) {
            joined.keySet().forEach(rank -> ask(rank, note));
        } else if (joined.containsKey(note.rank())) {
            ask(note.rank(), note);
        }
    }

    private void ask(int rank, Note question) {
        Wire wire = askable.remove(rank);
        if (wire != null) {
            send(question, wire);
        } else if (!watched.containsKey(rank)) {
            supervisor.accept(
                    RankView.of(rank, RankView.State.ACTIVE, "is starting").toNote(question.number()));
        }
    }

    private static void send(Note note, Wire rank) {
        try {
            rank.send(note);
        } catch (IOException gone) {
            // The thread that reads from this rank reports it.
        }
    }

    void close() {
        listener.shutdown();
        connections.forEach(LocalSocket::shutdown);
    }

    private void acceptAll() {
        try {
            while (true) {
                newcomer = newcomer != null ? newcomer : listener.accept();
                if (connections.add(newcomer) && !isOwnUsers.test(newcomer)) {
                    addStranger(newcomer);
                }
                Daemons.keep("gatun-serve", new Session(newcomer));
                newcomer = null;
            }
        } catch (IOException shutDown) {
            // From now on a rank's attempt to connect fails, with a message of its own.
            listener.close();
        }
    }

    /** Anyone on the host can read the socket's name, and each connection takes a thread. */
    private synchronized void addStranger(LocalSocket connection) {
        if (strangers.size() == MOST_STRANGERS) {
            strangers.removeFirst().shutdown();
        }
        strangers.add(connection);
    }

    private synchronized void removeStranger(LocalSocket connection) {
        strangers.remove(connection);
    }

    /** Serves one connection. After a shortage it goes on where it stopped. */
    private final class Session implements Runnable {
        private final LocalSocket connection;
        private final Wire wire;
        private @Nullable Note hello;
        private @Nullable Note request;

        Session(LocalSocket connection) {
            this.connection = connection;
            wire = connection.wire();
        }

        @Override
        public void run() {
            try {
                hello = hello != null ? hello : wire.receive(Wire.STRANGER_LIMIT);
                serve(hello.rank(), hello.data());
            } catch (IOException ended) {
                if (hello != null && joined.remove(hello.rank(), wire)) {
                    supervisor.accept(new Note(Kind.LOST, hello.rank()));
                }
            } catch (RuntimeException | Error e) {
                if (!Shortages.is(e)) {
                    end();
                }
                throw e;
            }
            end();
        }

        private void serve(int rank, byte[] secret) throws IOException {
            if (!MessageDigest.isEqual(secret, job.secret().getBytes(StandardCharsets.UTF_8))
                    || !classesOfRank.containsKey(rank)) {
                wire.send(new Note(Kind.REFUSED, rank, 0, "the launcher knows no rank " + rank + " with this secret"));
                return;
            }
            removeStranger(connection);
            if (request != null && (request.kind() == Kind.JOIN || request.kind() == Kind.GATHER)) {
                // These may have taken effect in part, and must not do so twice.
                request = new Note(Kind.ABORT, rank, 1, "its launcher ran out of memory while it joined");
            }
            while (true) {
                request = request != null ? request : wire.receive();
                answer(rank, request, wire);
                request = null;
            }
        }

        private void end() {
            removeStranger(connection);
            connections.remove(connection);
            connection.close();
        }
    }

    private void answer(int rank, Note request, Wire wire) throws IOException {
        switch (request.kind()) {
            case JOIN -> {
                if (joined.putIfAbsent(rank, wire) != null) {
                    wire.send(new Note(Kind.REFUSED, rank, 0, "rank " + rank + " has already joined its job"));
                    return;
                }
                watched.remove(rank);
                askable.remove(rank);
                supervisor.accept(request);
                // Ranks that leave and join again make a new job.
                long id = job.id() + joinsOfRank.merge(rank, 1, Integer::sum);
                wire.send(new Note(Kind.DONE, rank, 0, Long.toString(id)));
            }
            case WATCH -> {
                askable.put(rank, wire);
                watched.put(rank, wire);
                deaths.forEach(death -> send(death, wire));
            }
            case VIEW -> {
                askable.putIfAbsent(rank, wire);
                supervisor.accept(request);
            }
            case TRACE -> {
                if (request.data().length > 0) {
                    supervisor.accept(request);
                } else {
                    wire.send(new Note(Kind.DONE, rank));
                }
            }
            case GATHER -> supervisor.accept(request);
            case LEAVE, ABORT, THREW -> {
                joined.remove(rank, wire);
                supervisor.accept(request);
                wire.send(new Note(Kind.DONE, rank));
            }
            case FETCH -> wire.send(new Note(Kind.DONE, rank, 0, classesOfRank.getOrDefault(rank, "")));
            default -> wire.send(new Note(Kind.REFUSED, rank, 0, "a rank may not send " + request.kind()));
        }
    }
}
