package mpi;

import static mpi.Errors.WORLD;

import io.gatun.facade.Arguments;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How the elements of a message lie in a buffer. Sizes, bounds and extents count elements of the Java array that the
 * type is meant for; for structs and pairs those are bytes. Any thread may use a committed type.
 */
public final class Datatype implements Freeable, Cloneable {
    private static final Attributes.Keys KEYS = new Attributes.Keys();

    /** The element of the Java arrays that the type is meant for. */
    final ValueLayout primitive;

    private final boolean predefined;
    private final Attributes attributes = new Attributes(KEYS);
    private io.gatun.core.data.@Nullable Datatype definition;
    private io.gatun.core.data.@Nullable Datatype committed;
    private String name;

    /** A type with a name here is predefined. */
    Datatype(String name, ValueLayout primitive, io.gatun.core.data.@Nullable Datatype definition) {
        this.name = name;
        this.primitive = primitive;
        this.definition = definition;
        predefined = !name.isEmpty();
        committed = predefined ? definition : null;
    }

    /** What a type that is fit for communication stands for. */
    static io.gatun.core.data.Datatype committed(@Nullable Datatype type) {
        var usable = type == null ? null : type.committed;
        if (usable == null) {
            throw new Failure(MPI.ERR_TYPE, "the datatype " + defined(type) + " is not committed");
        }
        return usable;
    }

    static io.gatun.core.data.Datatype defined(@Nullable Datatype type) {
        return Failure.required(type == null ? null : type.definition, MPI.ERR_TYPE, "the datatype");
    }

    public int getLb() throws MPIException {
        return WORLD.call(() -> inElements(defined(this).lowerBound()));
    }

    public int getExtent() throws MPIException {
        return WORLD.call(() -> inElements(defined(this).extent()));
    }

    public int getTrueLb() throws MPIException {
        return WORLD.call(() -> inElements(defined(this).trueLowerBound()));
    }

    public int getTrueExtent() throws MPIException {
        return WORLD.call(() -> inElements(defined(this).trueExtent()));
    }

    public int getSize() throws MPIException {
        return WORLD.call(() -> inElements(defined(this).size()));
    }

    private int inElements(long bytes) {
        return Status.intOrUndefined(bytes / primitive.byteSize());
    }

    public void commit() throws MPIException {
        committed = WORLD.call(() -> defined(this));
    }

    @Override
    public void free() throws MPIException {
        WORLD.run(() -> {
            if (predefined && !isNull()) {
                throw new Failure(MPI.ERR_TYPE, "the predefined datatype " + name + " cannot be freed");
            }
            definition = null;
            committed = null;
        });
    }

    public boolean isNull() {
        return definition == null;
    }

    @Override
    public Datatype clone() {
        return Clones.of(this::dup);
    }

    /** A copy with the same attributes, which is committed if this type is. */
    public Datatype dup() throws MPIException {
        Datatype copy = derive(this, () -> defined(this));
        copy.committed = committed;
        copy.name = "Dup " + name;
        copy.attributes.copyFrom(attributes);
        return copy;
    }

    public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
        return derive(oldType, () -> defined(oldType).contiguous(count));
    }

    /** The stride counts extents of {@code oldType}. */
    public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(
                oldType,
                () -> defined(oldType)
                        .vector(count, blockLength, defined(oldType).offsetOf(stride)));
    }

    /** The stride counts bytes. */
    public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, () -> defined(oldType).vector(count, blockLength, stride));
    }

    /** The displacements count extents of {@code oldType}. */
    public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, () -> {
            long[] offsets = widen(displacements, blockLengths, "displacements");
            Arrays.setAll(offsets, i -> defined(oldType).offsetOf(offsets[i]));
            return defined(oldType).indexed(lengths(blockLengths), offsets);
        });
    }

    /** The displacements count bytes. */
    public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(
                oldType,
                () -> defined(oldType)
                        .indexed(lengths(blockLengths), widen(displacements, blockLengths, "displacements")));
    }

    /** The displacements count bytes, and so do the new type's size and bounds. */
    public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return derive(MPI.BYTE, () -> {
            long[] counts = lengths(blockLengths);
            var fields = new io.gatun.core.data.Datatype[counts.length];
            Arguments.checkLength(types == null ? 0 : types.length, counts.length, "datatypes");
            Arrays.setAll(fields, i -> defined(types[i]));
            return io.gatun.core.data.Datatype.struct(
                    counts, widen(displacements, blockLengths, "displacements"), fields);
        });
    }

    /** The lower bound and the extent count bytes. */
    public static Datatype createResized(Datatype oldType, int lb, int extent) throws MPIException {
        return derive(oldType, () -> defined(oldType).resized(lb, extent));
    }

    private static Datatype derive(Datatype oldType, Supplier<io.gatun.core.data.Datatype> shape) throws MPIException {
        var definition = WORLD.call(shape);
        return new Datatype("", oldType.primitive, definition);
    }

    private static long[] lengths(int[] blockLengths) {
        return widen(blockLengths, blockLengths, "block lengths");
    }

    private static long[] widen(int[] values, int[] blockLengths, String what) {
        return Arguments.widen(Arguments.first(values, Arguments.given(blockLengths, "block lengths").length, what));
    }

    public void setName(String name) throws MPIException {
        WORLD.run(() -> valid().name = Names.kept(name));
    }

    public String getName() throws MPIException {
        return WORLD.call(() -> valid().name);
    }

    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    /** Attaches a copy of a serializable value. */
    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        WORLD.run(() -> valid().attributes.set(keyval, value));
    }

    /** A copy of the attached value, or null. */
    public @Nullable Object getAttr(int keyval) throws MPIException {
        return WORLD.<@Nullable Object>call(() -> valid().attributes.get(keyval));
    }

    public void deleteAttr(int keyval) throws MPIException {
        WORLD.run(() -> valid().attributes.delete(keyval));
    }

    /** Throws for a null handle. */
    private Datatype valid() {
        defined(this);
        return this;
    }
}
