package io.gatun.verbs;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;

/** Argument checks that quote the bad value. */
final class Checks {
    private Checks() {}

    static void range(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new GatunException(
                    Kind.ARGUMENT, "%s is %d, but must be from %d to %d".formatted(what, value, least, most));
        }
    }
}
