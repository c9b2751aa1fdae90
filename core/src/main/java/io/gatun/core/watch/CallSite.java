package io.gatun.core.watch;

import java.util.regex.Pattern;

/**
 * Where a thread is in its program.
 *
 * @param call the method of Gatun that the program has called there, or nothing
 * @param place such as {@code Solver.java:42}, or nothing if no code of the program is on the stack
 */
public record CallSite(String call, String place) {
    private static final Pattern LIBRARY = Pattern.compile(
            "(mpi|io\\.gatun(\\.(bindings|collectives|core|facade|file|internal|shm|supervisor|tcp|verbs)"
                    + "(\\.[a-z]+)*)?)\\.[A-Z].*");

    public static CallSite of(Thread thread) {
        String call = "";
        for (StackTraceElement frame : thread.getStackTrace()) {
            String name = frame.getClassName();
            if (LIBRARY.matcher(name).matches()) {
                call = frame.getMethodName();
            } else if (!name.matches("(java|jdk|sun|org\\.agrona)\\..*")) {
                boolean hasLine = frame.getFileName() != null && frame.getLineNumber() > 0;
                return new CallSite(
                        call,
                        hasLine
                                ? frame.getFileName() + ":" + frame.getLineNumber()
                                : name + "." + frame.getMethodName());
            }
        }
        return new CallSite(call, "");
    }

    /** Whether an object, such as a lambda, runs code of Gatun's and not of the program's. */
    public static boolean isLibrary(Object code) {
        return LIBRARY.matcher(code.getClass().getName()).matches();
    }

    /** The end of a sentence. */
    public String suffix() {
        return place.isEmpty() ? "" : ", at " + place;
    }
}
