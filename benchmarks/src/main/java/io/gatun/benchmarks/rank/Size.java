package io.gatun.benchmarks.rank;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The length of one message or block. An unaligned one starts 8 bytes into its buffer. */
public record Size(int bytes, boolean unaligned) {
    private static final Pattern SYNTAX = Pattern.compile("(\\d{1,10})([kKmM]?)(u?)");
    private static final long MAX_BYTES = 256 << 20;

    public static Size of(int bytes) {
        return new Size(bytes, false);
    }

    /** Reads 3000, 64k, 16m, or 65560u for an unaligned slice. */
    public static Size parse(String text) {
        Matcher matcher = SYNTAX.matcher(text.strip());
        if (matcher.matches()) {
            String unit = matcher.group(2);
            long bytes =
                    Long.parseLong(matcher.group(1)) << (unit.isEmpty() ? 0 : unit.equalsIgnoreCase("k") ? 10 : 20);
            if (bytes % Double.BYTES == 0 && bytes <= MAX_BYTES) {
                return new Size((int) bytes, !matcher.group(3).isEmpty());
            }
        }
        throw new IllegalArgumentException(
                "'%s' is not a multiple of 8 bytes up to 256m, such as 24, 64k, 16m or 3000u".formatted(text));
    }

    public int doubles() {
        return bytes / Double.BYTES;
    }

    @Override
    public String toString() {
        return bytes + (unaligned ? "u" : "");
    }
}
