package io.gatun.launcher.input;

import io.gatun.core.GatunException;

/** A fault in the command line or in a file that it names. Nothing has been started. */
public final class BadInput extends GatunException {
    private static final long serialVersionUID = 1;

    public BadInput(String message) {
        super(Kind.ARGUMENT, message);
    }

    /** Says where another fault was found. */
    public BadInput(String place, Exception cause) {
        super(Kind.ARGUMENT, place + ": " + cause.getMessage(), cause);
    }

    /** Reads a whole number, or says what it should have been. */
    public static int number(String what, String text, int least, int most) {
        if (text.matches("[0-9]{1,18}")) {
            long number = Long.parseLong(text);
            if (number >= least && number <= most) {
                return (int) number;
            }
        }
        throw new BadInput("%s is '%s', but must be a whole number from %d to %d".formatted(what, text, least, most));
    }
}
