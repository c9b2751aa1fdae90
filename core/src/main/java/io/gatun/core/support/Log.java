package io.gatun.core.support;

import java.lang.reflect.Method;
import java.util.Objects;

/** Gatun's warnings, which go to SLF4J. Any thread may call. */
public final class Log {

    private Log() {}

    /**
     * Under the launcher this class is on the boot class path, and SLF4J is not, so that a program may bring its own
     * version and logger. Hence the reflection.
     */
    public static void warn(String logger, String text) {
        ClassLoader loader = Objects.requireNonNullElse(Log.class.getClassLoader(), ClassLoader.getSystemClassLoader());
        try {
            Method getLogger = loader.loadClass("org.slf4j.LoggerFactory").getMethod("getLogger", String.class);
            getLogger.getReturnType().getMethod("warn", String.class).invoke(getLogger.invoke(null, logger), text);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot log: " + text, e);
        }
    }

    public static void warn(String text) {
        warn("io.gatun.Gatun", text);
    }
}
