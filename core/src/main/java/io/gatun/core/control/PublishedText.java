package io.gatun.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gatun.bindings.linux.UnixSockets;
import io.gatun.core.GatunException;
import io.gatun.core.support.Daemons;
import io.gatun.core.support.Secrets;
import io.gatun.core.support.Shortages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Optional;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * A text that this user's processes on this host can ask for by a scope and a title. It is an abstract Unix socket, so it
 * needs no server or file, and ends with its process. Any thread may call.
 */
public final class PublishedText implements Runnable, AutoCloseable {
    /** Makes the text each time that it is asked for. */
    public interface Text {
        String get() throws InterruptedException;
    }

    private final LocalSocket listener;
    private final Text text;
    private final Thread thread;
    private @Nullable LocalSocket reader;

    /** Fails if there is such a text already. */
    public PublishedText(String scope, String title, String text) throws IOException {
        this(socketName(scope, title), () -> text);
    }

    /** One that is found by the name of its socket. */
    public PublishedText(String socket, Text text) throws IOException {
        this.text = text;
        listener = LocalSocket.listen(socket);
        try {
            thread = Daemons.keep("gatun-publish", this);
        } catch (RuntimeException | Error e) {
            listener.close();
            throw e;
        }
    }

    private static String socketName(String scope, String title) {
        byte[] key = (UnixSockets.ownUid() + " " + scope).getBytes(UTF_8);
        return "gatun-name-"
                + HexFormat.of().formatHex(Secrets.sign(key, "name", ByteBuffer.wrap(title.getBytes(UTF_8))));
    }

    public static Optional<String> read(String scope, String title) {
        return read(socketName(scope, title));
    }

    /** Gives nothing if no process of this user's has a text at that socket. */
    public static Optional<String> read(String name) {
        try (LocalSocket socket = LocalSocket.connect(name)) {
            return socket.leadsToOwnUser()
                    ? Optional.of(socket.notes().receive().text())
                    : Optional.empty();
        } catch (IOException absent) {
            if (Shortages.is(absent)) {
                throw new GatunException(GatunException.Kind.RESOURCE, "cannot ask: " + absent.getMessage(), absent);
            }
            return Optional.empty();
        }
    }

    /** Its own thread answers all readers. */
    @Override
    public void run() {
        try {
            while (true) {
                reader = reader != null ? reader : listener.accept();
                if (reader.leadsToOwnUser()) {
                    reader.notes().sendIfOpen(new Note(Note.Kind.DONE, 0, 0, text.get()));
                }
                reader.close();
                reader = null;
            }
        } catch (IOException | InterruptedException takenDown) {
            // That is the only way out.
        }
    }

    /** When it returns, the title is free again. */
    @Override
    public void close() {
        listener.shutdown();
        thread.interrupt();
        Daemons.awaitEnd(thread);
        CloseHelper.closeAll(reader, listener);
    }
}
