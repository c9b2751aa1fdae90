package io.gatun.core.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.launch.Daemons;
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
    private final LocalSocket listener;
    private final String text;
    private final CompletableFuture<Boolean> down = new CompletableFuture<>();

    /** Fails if there is such a notice already. */
    public Notice(String scope, String title, String text) throws IOException {
        this.text = text;
        listener = LocalSocket.listen(socketName(scope, title));
        Daemons.start("gatun-name", this::answerAll);
    }

    private static String socketName(String scope, String title) {
        byte[] key = (UnixSockets.ownUid() + " " + scope).getBytes(UTF_8);
        return "gatun-name-"
                + HexFormat.of().formatHex(Secrets.sign(key, "name", ByteBuffer.wrap(title.getBytes(UTF_8))));
    }

    public static Optional<String> read(String scope, String title) {
        try (LocalSocket socket = LocalSocket.connect(socketName(scope, title))) {
            return socket.leadsToOwnUser() ? Optional.of(socket.wire().receive().text()) : Optional.empty();
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    public String text() {
        return text;
    }

    private void answerAll() {
        try (listener) {
            while (true) {
                answer(listener.accept());
            }
        } catch (IOException takenDown) {
            // That is the only way out.
        } finally {
            down.complete(true);
        }
    }

    private void answer(LocalSocket reader) {
        try (reader) {
            if (reader.leadsToOwnUser()) {
                reader.wire().send(new Note(Note.Kind.DONE, 0, 0, text));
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
