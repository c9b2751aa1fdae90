package io.gatun.core.engine.onesided;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.data.Basic;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Op;
import io.gatun.core.reduce.Update;
import java.lang.foreign.MemorySegment;

/** Which datatypes a one-sided access may have. */
final class AccessTypes {
    private AccessTypes() {}

    static void checkValues(Datatype type, Datatype atType, Update update) {
        if (atType.basic() == null || type.basic() != atType.basic()) {
            throw new GatunException(
                    Kind.TYPE, "an atomic access needs one kind of value at both ends, not " + type + " and " + atType);
        }
        Op op = update.op();
        if (op != null) {
            op.unit(atType);
        }
    }

    static void checkArray(MemorySegment data, Datatype type, Update update) {
        Op op = update.op();
        if (op != null) {
            op.checkArray(data, type);
        }
    }

    static long checkHolds(Datatype type, long bytes) {
        if (type.size() == 0) {
            throw new GatunException(Kind.TYPE, "the empty datatype " + type + " cannot hold " + bytes + " bytes");
        }
        return type.size();
    }

    static void checkWord(Datatype atType) {
        Basic basic = atType.basic();
        if (basic == null || atType.size() != basic.size() || basic.size() > Long.BYTES) {
            throw new GatunException(Kind.TYPE, "compare-and-swap takes one value of up to 8 bytes, not " + atType);
        }
    }
}
