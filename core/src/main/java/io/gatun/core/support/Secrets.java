package io.gatun.core.support;

import io.gatun.core.GatunException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Makes and proves secrets. Random bytes come straight from the kernel: SecureRandom takes tens of milliseconds to start. */
public final class Secrets {
    private static final String ALGORITHM = "HmacSHA256";

    /** It stays open, so that a handshake still gets its nonce when the process is out of descriptors. */
    private static @Nullable InputStream random;

    private Secrets() {}

    /** 128 random bits in hexadecimal. */
    public static String newText() {
        return HexFormat.of().formatHex(newBytes(16));
    }

    public static long newJobId() {
        return ByteBuffer.wrap(newBytes(Long.BYTES)).getLong();
    }

    /** The HMAC-SHA256 of a message, which counts for the named purpose alone. */
    public static byte[] sign(byte[] secret, String purpose, ByteBuffer message) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(secret, ALGORITHM));
            mac.update(purpose.getBytes(StandardCharsets.US_ASCII));
            mac.update(message);
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every Java platform has " + ALGORITHM, e);
        }
    }

    public static synchronized byte[] newBytes(int count) {
        try {
            if (random == null) {
                random = new FileInputStream("/dev/urandom");
            }
            byte[] bytes = new byte[count];
            random.readNBytes(bytes, 0, count);
            return bytes;
        } catch (IOException e) {
            throw new GatunException(GatunException.Kind.RESOURCE, "cannot read /dev/urandom: " + e.getMessage(), e);
        }
    }
}
