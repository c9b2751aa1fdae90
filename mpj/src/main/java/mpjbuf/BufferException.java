package mpjbuf;

/** A {@link Buffer} was read or written against its sections. */
public class BufferException extends Exception {
    private static final long serialVersionUID = 1;

    public BufferException(String message) {
        super(message);
    }
}
