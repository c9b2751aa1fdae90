package io.gatun.core.bootstrap;

import io.gatun.core.GatunException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** Random names and secrets, straight from the kernel: SecureRandom takes tens of milliseconds to start. */
public final class Secrets {
    private Secrets() {}

    /** 128 random bits in hexadecimal. */
    public static String newText() {
        return HexFormat.of().formatHex(newBytes(16));
    }

    public static long newJobId() {
        return ByteBuffer.wrap(newBytes(Long.BYTES)).getLong();
    }

    static byte[] newBytes(int count) {
        try (InputStream random = new FileInputStream("/dev/urandom")) {
            byte[] bytes = new byte[count];
            random.readNBytes(bytes, 0, count);
            return bytes;
        } catch (IOException e) {
            throw new GatunException(GatunException.Kind.RESOURCE, "cannot read /dev/urandom: " + e.getMessage(), e);
        }
    }
}
