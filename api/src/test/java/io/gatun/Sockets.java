package io.gatun;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Asks the kernel which sockets this process has. */
final class Sockets {
    private static final String LISTENING = "0A";

    private Sockets() {}

    /** Names such as {@code socket:[4711]}. */
    static List<String> ofThisProcess() {
        List<String> sockets = new ArrayList<>();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                sockets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
            } catch (NoSuchFileException _) {
                // It was closed meanwhile.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        sockets.removeIf(name -> !name.startsWith("socket:"));
        return sockets;
    }

    /** The address of each TCP port on which this process listens. */
    static List<InetAddress> listening() throws IOException {
        List<String> ours = ofThisProcess();
        List<InetAddress> addresses = new ArrayList<>();
        for (String table : List.of("tcp", "tcp6")) {
            for (String row : Files.readAllLines(Path.of("/proc/self/net", table))) {
                String[] fields = row.strip().split("\\s+", -1);
                if (fields[3].equals(LISTENING) && ours.contains("socket:[" + fields[9] + "]")) {
                    ByteBuffer address =
                            ByteBuffer.allocate(fields[1].indexOf(':') / 2).order(ByteOrder.nativeOrder());
                    while (address.hasRemaining()) {
                        int at = 2 * address.position();
                        address.putInt(Integer.parseUnsignedInt(fields[1], at, at + 8, 16));
                    }
                    addresses.add(InetAddress.getByAddress(address.array()));
                }
            }
        }
        return addresses;
    }
}
