package io.gatun.core.launch;

import io.gatun.bindings.linux.ErrnoException;
import io.gatun.bindings.linux.JobControl;
import io.gatun.core.GatunException;
import io.gatun.core.Settings;
import io.gatun.core.affinity.Affinity;
import io.gatun.core.affinity.CpuSet;
import io.gatun.core.bootstrap.Invitation;
import io.gatun.core.bootstrap.LauncherBootstrap;
import io.gatun.core.bootstrap.Note;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The main class of a launched JVM. It runs the program's main method as {@code java} would, but if that throws, it tells
 * the launcher why and ends the JVM, whatever other threads are alive.
 */
public final class RankMain {
    /** Where the program's threads belong, if the JVM was started on more CPUs for its compiler and collector. */
    static final String CPUS_PROPERTY = "gatun.launch.cpus";

    /** Set if the launcher started this very process, and left it to make its own process group. */
    static final String OWN_GROUP_PROPERTY = "gatun.launch.ownGroup";

    private static final int MAX_CAUSES = 32;

    private RankMain() {}

    /** Takes the main class or source file, then its arguments. */
    public static void main(String[] args) {
        // Libraries, and MPI.INFO_ENV, learn the program's name from this.
        System.setProperty("sun.java.command", String.join(" ", args));
        try {
            if (Boolean.getBoolean(OWN_GROUP_PROPERTY)) {
                JobControl.leadNewGroup();
            }
            String cpus = System.getProperty(CPUS_PROPERTY);
            if (cpus != null) {
                Affinity.bindApplication(CpuSet.parse(cpus));
            }
            run(load(args[0]), Arrays.copyOfRange(args, 1, args.length));
        } catch (InvocationTargetException e) {
            fail(e.getTargetException());
        } catch (ReflectiveOperationException | IOException | LinkageError | GatunException | ErrnoException e) {
            fail(e);
        }
    }

    private static Class<?> load(String program) throws ClassNotFoundException {
        if (!program.endsWith(".java")) {
            return Class.forName(program.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
        }
        CompiledClasses classes =
                new CompiledClasses(tell(Note.Kind.FETCH, 0, "").text());
        Thread.currentThread().setContextClassLoader(classes);
        return classes.loadClass(classes.mainClass());
    }

    private static void run(Class<?> program, String[] args) throws ReflectiveOperationException, IOException {
        Method main = findMain(program, String[].class);
        if (main == null) {
            main = findMain(program);
        }
        if (main == null) {
            throw new NoSuchMethodException(program.getName() + " has no main method");
        }
        Object instance = null;
        if (!Modifier.isStatic(main.getModifiers())) {
            Constructor<?> constructor = program.getDeclaredConstructor();
            constructor.setAccessible(true);
            instance = constructor.newInstance();
        }
        main.setAccessible(true);
        MethodHandle call = MethodHandles.lookup().unreflect(main).asFixedArity();
        call = instance == null ? call : call.bindTo(instance);
        newMainThread(main.getParameterCount() == 0 ? call : call.bindTo(args)).start();
    }

    private static Thread newMainThread(MethodHandle call) throws ReflectiveOperationException, IOException {
        try (InputStream code = Objects.requireNonNull(RankMain.class.getResourceAsStream("MainThread.class"))) {
            Consumer<Throwable> onFailure = RankMain::fail;
            return (Thread) MethodHandles.lookup()
                    .defineHiddenClass(code.readAllBytes(), true)
                    .lookupClass()
                    .getDeclaredConstructor(MethodHandle.class, Consumer.class)
                    .newInstance(call, onFailure);
        }
    }

    private static @Nullable Method findMain(Class<?> program, Class<?>... parameters) {
        for (Class<?> type = program; type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals("main")
                        && !Modifier.isPrivate(method.getModifiers())
                        && Arrays.equals(method.getParameterTypes(), parameters)) {
                    return method;
                }
            }
        }
        return null;
    }

    private static void fail(Throwable thrown) {
        fail(Thread.currentThread().getUncaughtExceptionHandler(), thrown);
    }

    /** Has a failure of main end a JVM that was started behind a script or from a module, if the caller is its main thread. */
    public static void adoptMainThread() {
        Thread main = Thread.currentThread();
        Thread.UncaughtExceptionHandler printer = main.getUncaughtExceptionHandler();
        if (main.getClass() == Thread.class && main.getName().equals("main") && !(printer instanceof Adoption)) {
            main.setUncaughtExceptionHandler(new Adoption(printer));
        }
    }

    private record Adoption(Thread.UncaughtExceptionHandler printer) implements Thread.UncaughtExceptionHandler {
        @Override
        public void uncaughtException(Thread main, Throwable thrown) {
            fail(printer, thrown);
        }
    }

    private static void fail(Thread.UncaughtExceptionHandler printer, Throwable thrown) {
        try {
            printer.uncaughtException(Thread.currentThread(), thrown);
            tell(Note.Kind.THREW, isPeersFault(thrown) ? 1 : 0, thrown.toString());
        } finally {
            System.exit(1);
        }
    }

    private static boolean isPeersFault(Throwable thrown) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof GatunException failure && failure.kind() == GatunException.Kind.PEER) {
                return true;
            }
        }
        return false;
    }

    private static Note tell(Note.Kind kind, int number, String text) {
        Invitation invitation = Invitation.from(new Settings(Map.of()));
        return LauncherBootstrap.askOnce(invitation, new Note(kind, invitation.rank(), number, text));
    }
}
