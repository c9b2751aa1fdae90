package io.gatun.core;

import java.util.Locale;

/**
 * One setting, declared once with its default and help. The setting {@code ring.bytes} is read from the system property
 * {@code gatun.ring.bytes} and the environment variable {@code GATUN_RING_BYTES}. Immutable.
 */
public record Setting(String name, String defaultValue, String help) {
    static final String PREFIX = "gatun.";

    public String property() {
        return PREFIX + name;
    }

    public String variable() {
        return variableOf(property());
    }

    static String variableOf(String property) {
        return property.toUpperCase(Locale.ROOT).replace('.', '_');
    }
}
