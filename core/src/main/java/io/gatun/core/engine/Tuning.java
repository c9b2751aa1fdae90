package io.gatun.core.engine;

import io.gatun.core.GatunException;
import io.gatun.core.Setting;
import io.gatun.core.Settings;

/** The engine's settings. */
public final class Tuning {
    public static final Setting UNEXPECTED_BYTES = new Setting(
            "unexpected.bytes",
            "16777216",
            "Memory for messages that arrive before their receive, envelopes included. Past it, senders wait for the receive.");
    public static final Setting CROWDED = new Setting(
            "crowded",
            "auto",
            "Whether ranks outnumber CPUs, so that a waiting rank yields at once: true, false or auto.");

    private Tuning() {}

    /** Resolves {@link #CROWDED}, with {@code guess} for auto. */
    public static boolean isCrowded(Settings settings, boolean guess) {
        String value = settings.text(CROWDED);
        return switch (value) {
            case "true" -> true;
            case "false" -> false;
            case "auto" -> guess;
            default ->
                throw new GatunException(
                        GatunException.Kind.ARGUMENT,
                        CROWDED.variable() + " is '" + value + "', but must be true, false or auto");
        };
    }
}
