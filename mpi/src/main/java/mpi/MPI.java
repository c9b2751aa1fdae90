package mpi;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static mpi.Errors.WORLD;

import io.gatun.facade.ThisProcess;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The start and end of a job, its constants, and buffers. A buffer argument is a flat array of primitives or any
 * {@link java.nio.Buffer}; its position and limit are ignored and left alone. Any thread may call.
 */
public final class MPI {
    // Thread levels. Any thread may call at any time, whichever level a program asks for.
    public static final int THREAD_SINGLE = 0;
    public static final int THREAD_FUNNELED = 1;
    public static final int THREAD_SERIALIZED = 2;
    public static final int THREAD_MULTIPLE = 3;

    // Special ranks, tags and results.
    public static final int ANY_SOURCE = -1;
    public static final int ANY_TAG = -1;
    public static final int PROC_NULL = -2;
    public static final int ROOT = -4;
    public static final int UNDEFINED = -32766;

    // Results of comparisons.
    public static final int IDENT = 0;
    public static final int CONGRUENT = 1;
    public static final int SIMILAR = 2;
    public static final int UNEQUAL = 3;

    // Topologies.
    public static final int CART = 1;
    public static final int GRAPH = 2;
    public static final int DIST_GRAPH = 3;

    // Predefined attribute keys.
    public static final int KEYVAL_INVALID = -1;
    public static final int TAG_UB = 0;
    public static final int HOST = 1;
    public static final int IO = 2;
    public static final int WTIME_IS_GLOBAL = 3;
    public static final int APPNUM = 4;
    public static final int LASTUSEDCODE = 5;
    public static final int UNIVERSE_SIZE = 6;
    public static final int WIN_BASE = 7;
    public static final int WIN_SIZE = 8;
    public static final int WIN_DISP_UNIT = 9;

    // The standard's version, and limits.
    public static final int VERSION = 3;
    public static final int SUBVERSION = 1;
    public static final int BSEND_OVERHEAD = 128;
    public static final int MAX_OBJECT_NAME = 64;
    public static final int MAX_PORT_NAME = 1024;
    public static final int MAX_DATAREP_STRING = 128;
    public static final int MAX_INFO_KEY = 36;
    public static final int MAX_INFO_VAL = 256;

    // Array orders and distributions.
    public static final int ORDER_C = 0;
    public static final int ORDER_FORTRAN = 1;
    public static final int DISTRIBUTE_BLOCK = 0;
    public static final int DISTRIBUTE_CYCLIC = 1;
    public static final int DISTRIBUTE_NONE = 2;
    public static final int DISTRIBUTE_DFLT_DARG = -1;

    // Files.
    public static final int MODE_CREATE = 1;
    public static final int MODE_RDONLY = 2;
    public static final int MODE_WRONLY = 4;
    public static final int MODE_RDWR = 8;
    public static final int MODE_DELETE_ON_CLOSE = 16;
    public static final int MODE_UNIQUE_OPEN = 32;
    public static final int MODE_EXCL = 64;
    public static final int MODE_APPEND = 128;
    public static final int MODE_SEQUENTIAL = 256;
    public static final int DISPLACEMENT_CURRENT = -54278278;
    public static final int SEEK_SET = 600;
    public static final int SEEK_CUR = 602;
    public static final int SEEK_END = 604;

    // Windows.
    public static final int MODE_NOCHECK = 1;
    public static final int MODE_NOPRECEDE = 2;
    public static final int MODE_NOPUT = 4;
    public static final int MODE_NOSTORE = 8;
    public static final int MODE_NOSUCCEED = 16;
    public static final int LOCK_EXCLUSIVE = 1;
    public static final int LOCK_SHARED = 2;

    // Error classes, numbered as in Open MPI.
    public static final int SUCCESS = 0;
    public static final int ERR_BUFFER = 1;
    public static final int ERR_COUNT = 2;
    public static final int ERR_TYPE = 3;
    public static final int ERR_TAG = 4;
    public static final int ERR_COMM = 5;
    public static final int ERR_RANK = 6;
    public static final int ERR_REQUEST = 7;
    public static final int ERR_ROOT = 8;
    public static final int ERR_GROUP = 9;
    public static final int ERR_OP = 10;
    public static final int ERR_TOPOLOGY = 11;
    public static final int ERR_DIMS = 12;
    public static final int ERR_ARG = 13;
    public static final int ERR_UNKNOWN = 14;
    public static final int ERR_TRUNCATE = 15;
    public static final int ERR_OTHER = 16;
    public static final int ERR_INTERN = 17;
    public static final int ERR_IN_STATUS = 18;
    public static final int ERR_PENDING = 19;
    public static final int ERR_ACCESS = 20;
    public static final int ERR_AMODE = 21;
    public static final int ERR_ASSERT = 22;
    public static final int ERR_BAD_FILE = 23;
    public static final int ERR_BASE = 24;
    public static final int ERR_CONVERSION = 25;
    public static final int ERR_DISP = 26;
    public static final int ERR_DUP_DATAREP = 27;
    public static final int ERR_FILE_EXISTS = 28;
    public static final int ERR_FILE_IN_USE = 29;
    public static final int ERR_FILE = 30;
    public static final int ERR_INFO_KEY = 31;
    public static final int ERR_INFO_NOKEY = 32;
    public static final int ERR_INFO_VALUE = 33;
    public static final int ERR_INFO = 34;
    public static final int ERR_IO = 35;
    public static final int ERR_KEYVAL = 36;
    public static final int ERR_LOCKTYPE = 37;
    public static final int ERR_NAME = 38;
    public static final int ERR_NO_MEM = 39;
    public static final int ERR_NOT_SAME = 40;
    public static final int ERR_NO_SPACE = 41;
    public static final int ERR_NO_SUCH_FILE = 42;
    public static final int ERR_PORT = 43;
    public static final int ERR_QUOTA = 44;
    public static final int ERR_READ_ONLY = 45;
    public static final int ERR_RMA_CONFLICT = 46;
    public static final int ERR_RMA_SYNC = 47;
    public static final int ERR_SERVICE = 48;
    public static final int ERR_SIZE = 49;
    public static final int ERR_SPAWN = 50;
    public static final int ERR_UNSUPPORTED_DATAREP = 51;
    public static final int ERR_UNSUPPORTED_OPERATION = 52;
    public static final int ERR_WIN = 53;
    public static final int ERR_PROC_ABORTED = 74;
    public static final int ERR_LASTCODE = 92;
    public static final int ERR_SYSRESOURCE = 0;

    /** Ends the job, with the error class as its exit status. This is the default, except for files. */
    public static final Errhandler ERRORS_ARE_FATAL = new Errhandler();

    /** Acts as {@link #ERRORS_ARE_FATAL}. */
    public static final Errhandler ERRORS_ABORT = new Errhandler();

    /** Makes a failed call throw an {@link MPIException}. */
    public static final Errhandler ERRORS_RETURN = new Errhandler();

    public static final Datatype DATATYPE_NULL = new Datatype("MPI_DATATYPE_NULL", JAVA_BYTE, null);
    public static final Datatype BYTE =
            new Datatype("MPI_UINT8_T", JAVA_BYTE, io.gatun.core.data.Datatype.UNSIGNED_BYTE);
    public static final Datatype CHAR = new Datatype("MPI_UINT16_T", JAVA_CHAR, io.gatun.core.data.Datatype.CHAR);
    public static final Datatype SHORT = new Datatype("MPI_INT16_T", JAVA_SHORT, io.gatun.core.data.Datatype.SHORT);
    public static final Datatype BOOLEAN =
            new Datatype("MPI_UINT8_T", JAVA_BOOLEAN, io.gatun.core.data.Datatype.BOOLEAN);
    public static final Datatype INT = new Datatype("MPI_INT32_T", JAVA_INT, io.gatun.core.data.Datatype.INT);
    public static final Datatype LONG = new Datatype("MPI_INT64_T", JAVA_LONG, io.gatun.core.data.Datatype.LONG);
    public static final Datatype FLOAT = new Datatype("MPI_FLOAT", JAVA_FLOAT, io.gatun.core.data.Datatype.FLOAT);
    public static final Datatype DOUBLE = new Datatype("MPI_DOUBLE", JAVA_DOUBLE, io.gatun.core.data.Datatype.DOUBLE);
    public static final Datatype PACKED =
            new Datatype("MPI_PACKED", JAVA_BYTE, io.gatun.core.data.Datatype.UNSIGNED_BYTE);
    public static final Datatype FLOAT_COMPLEX =
            new Datatype("MPI_C_COMPLEX", JAVA_FLOAT, io.gatun.core.data.Datatype.FLOAT_COMPLEX);
    public static final Datatype DOUBLE_COMPLEX =
            new Datatype("MPI_C_DOUBLE_COMPLEX", JAVA_DOUBLE, io.gatun.core.data.Datatype.DOUBLE_COMPLEX);
    public static final Datatype INT2 = new Datatype("MPI_2INT", JAVA_BYTE, io.gatun.core.data.Datatype.INT_INT);
    public static final Datatype SHORT_INT =
            new Datatype("MPI_SHORT_INT", JAVA_BYTE, io.gatun.core.data.Datatype.SHORT_INT);
    public static final Datatype LONG_INT =
            new Datatype("MPI_LONG_INT", JAVA_BYTE, io.gatun.core.data.Datatype.LONG_INT);
    public static final Datatype FLOAT_INT =
            new Datatype("MPI_FLOAT_INT", JAVA_BYTE, io.gatun.core.data.Datatype.FLOAT_INT);
    public static final Datatype DOUBLE_INT =
            new Datatype("MPI_DOUBLE_INT", JAVA_BYTE, io.gatun.core.data.Datatype.DOUBLE_INT);

    public static final Int2 int2 = new Int2();
    public static final ShortInt shortInt = new ShortInt();
    public static final LongInt longInt = new LongInt();
    public static final FloatInt floatInt = new FloatInt();
    public static final DoubleInt doubleInt = new DoubleInt();

    public static final Op MAX = new Op("MPI.MAX", io.gatun.core.reduce.Op.MAX);
    public static final Op MIN = new Op("MPI.MIN", io.gatun.core.reduce.Op.MIN);
    public static final Op SUM = new Op("MPI.SUM", io.gatun.core.reduce.Op.SUM);
    public static final Op PROD = new Op("MPI.PROD", io.gatun.core.reduce.Op.PRODUCT);
    public static final Op LAND = new Op("MPI.LAND", io.gatun.core.reduce.Op.AND);
    public static final Op BAND = new Op("MPI.BAND", io.gatun.core.reduce.Op.BIT_AND);
    public static final Op LOR = new Op("MPI.LOR", io.gatun.core.reduce.Op.OR);
    public static final Op BOR = new Op("MPI.BOR", io.gatun.core.reduce.Op.BIT_OR);
    public static final Op LXOR = new Op("MPI.LXOR", io.gatun.core.reduce.Op.XOR);
    public static final Op BXOR = new Op("MPI.BXOR", io.gatun.core.reduce.Op.BIT_XOR);
    public static final Op MINLOC = new Op("MPI.MINLOC", io.gatun.core.reduce.Op.MIN_LOC);
    public static final Op MAXLOC = new Op("MPI.MAXLOC", io.gatun.core.reduce.Op.MAX_LOC);
    public static final Op REPLACE = new Op("MPI.REPLACE", null);
    public static final Op NO_OP = new Op("MPI.NO_OP", null);

    public static final Intracomm COMM_WORLD = new Intracomm(null, WORLD);
    public static final Intracomm COMM_SELF = new Intracomm(null, new Errors(ERRORS_ARE_FATAL));
    public static final Request REQUEST_NULL = new Request(WORLD);
    public static final Group GROUP_EMPTY = new Group(new io.gatun.core.Group(List.of()));
    public static final Info INFO_ENV = new Info(Environment::describe);
    public static final Info INFO_NULL = new Info(null);

    public MPI() {}

    /** Joins the job, and returns {@code args}. */
    public static String[] Init(String @Nullable [] args) throws MPIException {
        Job.start(THREAD_SINGLE);
        return args == null ? new String[0] : args;
    }

    /** Joins the job, and returns the thread level that was asked for. */
    public static int InitThread(String @Nullable [] args, int required) throws MPIException {
        Job.start(Math.clamp(required, THREAD_SINGLE, THREAD_MULTIPLE));
        return queryThread();
    }

    public static int queryThread() throws MPIException {
        Job.checkRunning();
        return Job.threadLevel();
    }

    /** Whether this thread joined the job. */
    public static boolean isThreadMain() throws MPIException {
        return WORLD.call(Job::isMainThread);
    }

    /** Waits for all ranks, and leaves the job. Buffers stay usable. */
    public static void Finalize() throws MPIException {
        Job.finish();
    }

    /** Seconds since this rank joined the job. */
    public static double wtime() throws MPIException {
        Job.checkRunning();
        return Job.nanosSinceStart() * wtick();
    }

    public static double wtick() throws MPIException {
        return 1e-9;
    }

    public static Version getVersion() {
        return new Version();
    }

    public static String getLibVersion() {
        String version = MPI.class.getPackage().getImplementationVersion();
        return version == null ? "Gatun" : "Gatun " + version;
    }

    public static String getProcessorName() throws MPIException {
        return WORLD.call(ThisProcess::hostName);
    }

    /** Whether {@link #Init} has been called, even if {@link #Finalize} has too. */
    public static boolean isInitialized() throws MPIException {
        return Job.isRunning() || Job.hasEnded();
    }

    public static boolean isFinalized() throws MPIException {
        return Job.hasEnded();
    }

    /** Allows as many bytes of buffered sends in flight as the array holds. */
    public static void attachBuffer(byte[] buffer) throws MPIException {
        WORLD.run(() -> Job.ATTACHED.attach(buffer));
    }

    /** Waits until all buffered sends have left, and returns the attached array. */
    public static byte[] detachBuffer() throws MPIException {
        return WORLD.call(Job.ATTACHED::detach);
    }

    /** A hook for profiling libraries. As the standard asks, it does nothing. */
    public static void pControl(int level, @Nullable Object obj) {}

    /**
     * A zeroed direct buffer in native byte order, which the garbage collector frees. Buffers that are made after
     * {@link #Init} lie, up to a limit, in memory that the node's other ranks and the network adapter can reach, and are
     * the fastest.
     */
    public static ByteBuffer newByteBuffer(int capacity) {
        return Buffers.allocate(capacity, Byte.BYTES);
    }

    public static CharBuffer newCharBuffer(int capacity) {
        return Buffers.allocate(capacity, Character.BYTES).asCharBuffer();
    }

    public static ShortBuffer newShortBuffer(int capacity) {
        return Buffers.allocate(capacity, Short.BYTES).asShortBuffer();
    }

    public static IntBuffer newIntBuffer(int capacity) {
        return Buffers.allocate(capacity, Integer.BYTES).asIntBuffer();
    }

    public static LongBuffer newLongBuffer(int capacity) {
        return Buffers.allocate(capacity, Long.BYTES).asLongBuffer();
    }

    public static FloatBuffer newFloatBuffer(int capacity) {
        return Buffers.allocate(capacity, Float.BYTES).asFloatBuffer();
    }

    public static DoubleBuffer newDoubleBuffer(int capacity) {
        return Buffers.allocate(capacity, Double.BYTES).asDoubleBuffer();
    }

    /** A view of the buffer from the absolute index {@code offset} to its capacity, in native byte order. */
    public static ByteBuffer slice(ByteBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice().order(ByteOrder.nativeOrder());
    }

    public static CharBuffer slice(CharBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static ShortBuffer slice(ShortBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static IntBuffer slice(IntBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static LongBuffer slice(LongBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static FloatBuffer slice(FloatBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static ByteBuffer slice(byte[] buf, int offset) {
        return slice(ByteBuffer.wrap(buf), offset);
    }

    public static CharBuffer slice(char[] buf, int offset) {
        return CharBuffer.wrap(buf).position(offset).slice();
    }

    public static ShortBuffer slice(short[] buf, int offset) {
        return ShortBuffer.wrap(buf).position(offset).slice();
    }

    public static IntBuffer slice(int[] buf, int offset) {
        return IntBuffer.wrap(buf).position(offset).slice();
    }

    public static LongBuffer slice(long[] buf, int offset) {
        return LongBuffer.wrap(buf).position(offset).slice();
    }

    public static FloatBuffer slice(float[] buf, int offset) {
        return FloatBuffer.wrap(buf).position(offset).slice();
    }

    public static DoubleBuffer slice(double[] buf, int offset) {
        return DoubleBuffer.wrap(buf).position(offset).slice();
    }
}
