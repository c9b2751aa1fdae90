package io.gatun.launcher.programs;

import io.gatun.core.control.LocalSocket;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Prints how much the status socket of the given process tells this user, whoever owns it. */
public final class StatusAt {
    private StatusAt() {}

    public static void main(String[] args) throws IOException {
        String name = Pattern.compile("gatun-status-[0-9]+-" + args[0] + "-[0-9a-f]+")
                .matcher(Files.readString(Path.of("/proc/net/unix"), StandardCharsets.ISO_8859_1))
                .results()
                .findFirst()
                .orElseThrow()
                .group();
        try (LocalSocket desk = LocalSocket.connect(name)) {
            System.out.println(desk.notes().receive().data().length + " bytes");
        } catch (EOFException refused) {
            System.out.println("0 bytes");
        }
    }
}
