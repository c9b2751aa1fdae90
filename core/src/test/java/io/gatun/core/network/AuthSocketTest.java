package io.gatun.core.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class AuthSocketTest {

    @Test
    void aCallerThatTricklesBytesHasOneDeadline() throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
                Socket caller = new Socket(loopback, server.getLocalPort());
                AuthSocket accepted = new AuthSocket(server.accept())) {
            FutureTask<?> admission = new FutureTask<>(() -> {
                accepted.admit("secret", System.nanoTime() + 200_000_000);
                return null;
            });
            Thread.ofPlatform().daemon().start(admission);
            for (int i = 0; i < Handshake.HELLO_BYTES - 1 && !admission.isDone(); i++) {
                caller.getOutputStream().write(0);
                Thread.sleep(50);
            }
            assertThat(admission).isDone();
            assertThatThrownBy(admission::get).hasCauseInstanceOf(SocketTimeoutException.class);
        }
    }
}
