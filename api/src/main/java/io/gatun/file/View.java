package io.gatun.file;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Datatype;
import java.nio.ByteOrder;

/**
 * The bytes of a file that a rank sees: from {@code displacement} on, those that copies of {@code pattern} cover. Immutable.
 *
 * @param unit what offsets and pointers count
 * @param pattern whole units at offsets that never decrease; it may be empty
 * @param order the byte order of the values in the file
 */
public record View(long displacement, Datatype unit, Datatype pattern, ByteOrder order) {
    /** The whole file as bytes, which is how every file is opened. */
    public static final View BYTES = new View(0, Datatype.BYTE, Datatype.BYTE);

    public View {
        if (displacement < 0) {
            throw new GatunException(Kind.ARGUMENT, "the displacement " + displacement + " is negative");
        }
        if (unit.size() == 0 || pattern.size() % unit.size() != 0) {
            throw new GatunException(
                    Kind.TYPE,
                    "a view's pattern must be whole units, but %s has %d bytes and %s has %d"
                            .formatted(pattern, pattern.size(), unit, unit.size()));
        }
        if (pattern.size() > 0 && (pattern.trueLowerBound() < 0 || pattern.extent() <= 0)) {
            throw new GatunException(
                    Kind.TYPE,
                    "a view's pattern must lead forward, but %s starts at %d and has an extent of %d"
                            .formatted(pattern, pattern.trueLowerBound(), pattern.extent()));
        }
    }

    /** A view in this machine's byte order. */
    public View(long displacement, Datatype unit, Datatype pattern) {
        this(displacement, unit, pattern, ByteOrder.nativeOrder());
    }
}
