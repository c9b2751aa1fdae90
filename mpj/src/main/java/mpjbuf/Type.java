package mpjbuf;

import java.util.List;

/** What a section of a {@link Buffer} holds. Immutable. */
public final class Type {
    public static final Type BYTE = new Type(0, "byte");
    public static final Type CHAR = new Type(1, "char");
    public static final Type SHORT = new Type(2, "short");
    public static final Type BOOLEAN = new Type(3, "boolean");
    public static final Type INT = new Type(4, "int");
    public static final Type LONG = new Type(5, "long");
    public static final Type FLOAT = new Type(6, "float");
    public static final Type DOUBLE = new Type(7, "double");
    public static final Type OBJECT = new Type(8, "Object");
    public static final Type UNDEFINED = new Type(17, "nothing");

    private static final List<Type> DEFINED = List.of(BYTE, CHAR, SHORT, BOOLEAN, INT, LONG, FLOAT, DOUBLE, OBJECT);

    private final int code;
    private final String name;

    private Type(int code, String name) {
        this.code = code;
        this.name = name;
    }

    public static Type getType(int code) {
        return code >= 0 && code < DEFINED.size() ? DEFINED.get(code) : UNDEFINED;
    }

    public int getCode() {
        return code;
    }

    @Override
    public String toString() {
        return name;
    }
}
