package io.gatun.core.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A text that this user's processes on this host can ask for by a scope and a title. It is an abstract Unix socket, so it
 * needs no server or file, and ends with its process. Any thread may call.
 */
public final class Notice implements AutoCloseable {
    /** Makes the text each time that it is asked for. */
    public interface Text {
        String get() throws InterruptedException;
    }

    private final LocalSocket listener;
    private final Text text;
    private final CompletableFuture<Boolean> down = new CompletableFuture<>();

    /** Fails if there is such a notice already. */
    public Notice(String scope, String title, String text) throws IOException {
        this(socketName(scope, title), () -> text);
    }

    /** One that is found by the name of its socket. */
    public Notice(String socket, Text text) throws IOException {
        this.text = text;
        listener = LocalSocket.listen(socket);
        Daemons.start("gatun-notice", this::answerAll);
    }

    private static String socketName(String scope, String title) {
        byte[] key = (UnixSockets.ownUid() + " " + scope).getBytes(UTF_8);
        return "gatun-name-"
                + HexFormat.of().formatHex(Secrets.sign(key, "name", ByteBuffer.wrap(title.getBytes(UTF_8))));
    }

    public static Optional<String> read(String scope, String title) {
        return read(socketName(scope, title));
    }

    /** Gives nothing if no process of this user's has a notice at that socket. */
    public static Optional<String> read(String name) {
        try (LocalSocket socket = LocalSocket.connect(name)) {
            return socket.leadsToOwnUser() ? Optional.of(socket.wire().receive().text()) : Optional.empty();
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    private void answerAll() {
        try (listener) {
            while (true) {
                answer(listener.accept());
            }
        } catch (IOException | InterruptedException takenDown) {
            // That is the only way out.
        } finally {
            down.complete(true);
        }
    }

    private void answer(LocalSocket reader) throws InterruptedException {
        try (reader) {
            if (reader.leadsToOwnUser()) {
                reader.wire().send(new Note(Note.Kind.DONE, 0, 0, text.get()));
            }
        } catch (IOException gone) {
            // It no longer wants to know.
        }
    }

    /** When it returns, the title is free again. */
    @Override
    public void close() {
        listener.shutdown();
        down.join();
    }
}
