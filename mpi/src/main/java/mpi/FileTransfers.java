package mpi;

import static io.gatun.file.Position.OWN;
import static io.gatun.file.Position.SHARED;

import io.gatun.core.Channel;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.JavaMemoryCache;
import io.gatun.file.ParallelFile;
import io.gatun.file.Position;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** The reads and writes of a {@link File}. They are not final, so that javac repeats them there for reflection. */
abstract class FileTransfers {
    private interface Call<R> {
        R on(
                ParallelFile file,
                Position at,
                MemorySegment data,
                long offset,
                long count,
                io.gatun.core.data.Datatype type);
    }

    private record Split(String name, Request request) {}

    final Errors errors = new Errors(MPI.ERRORS_RETURN);
    private @Nullable Split split;

    /** Throws if it is closed. */
    abstract ParallelFile file();

    private Status transfer(Call<Long> call, Position at, Object buf, int count, Datatype type) throws MPIException {
        return errors.call(() -> {
            JavaMemory memory = JavaMemoryCache.of(buf);
            long bytes = call.on(file(), at, memory.segment(), 0, count, memory.view(Datatype.committed(type)));
            memory.copyBack();
            return new Status(new io.gatun.core.Status().set(Channel.ANY_SOURCE, Channel.ANY_TAG, bytes, false));
        });
    }

    private Request start(Call<io.gatun.core.Request> call, Position at, Object buf, int count, Datatype type)
            throws MPIException {
        return errors.call(() -> {
            JavaMemory memory = JavaMemoryCache.of(buf);
            var request = call.on(file(), at, memory.segment(), 0, count, memory.view(Datatype.committed(type)));
            return new Request(errors, request, memory);
        });
    }

    private void begin(String name, Call<io.gatun.core.Request> call, Position at, Object buf, int count, Datatype type)
            throws MPIException {
        if (split != null) {
            throw errors.raise(
                    new Failure(MPI.ERR_REQUEST, name + "Begin must wait until " + split.name + "End has been called"));
        }
        split = new Split(name, start(call, at, buf, count, type));
    }

    private Status end(String name) throws MPIException {
        Split begun = split;
        if (begun == null || !begun.name.equals(name)) {
            throw errors.raise(new Failure(MPI.ERR_REQUEST, name + "End needs a " + name + "Begin before it"));
        }
        split = null;
        return begun.request.waitStatus();
    }

    /** At an offset in etypes of the view. No pointer moves. */
    public Status readAt(long offset, Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::read, Position.at(offset), buf, count, type);
    }

    public Status writeAt(long offset, Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::write, Position.at(offset), buf, count, type);
    }

    public Request iReadAt(long offset, Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startRead, Position.at(offset), buf, count, type);
    }

    public Request iWriteAt(long offset, Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startWrite, Position.at(offset), buf, count, type);
    }

    /** The collective form. */
    public Status readAtAll(long offset, Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::readAll, Position.at(offset), buf, count, type);
    }

    public Status writeAtAll(long offset, Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::writeAll, Position.at(offset), buf, count, type);
    }

    public Request iReadAtAll(long offset, Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startReadAll, Position.at(offset), buf, count, type);
    }

    public Request iWriteAtAll(long offset, Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startWriteAll, Position.at(offset), buf, count, type);
    }

    public void readAtAllBegin(long offset, Object buf, int count, Datatype type) throws MPIException {
        begin("readAtAll", ParallelFile::startReadAll, Position.at(offset), buf, count, type);
    }

    public Status readAtAllEnd(Object buf) throws MPIException {
        return end("readAtAll");
    }

    public void writeAtAllBegin(long offset, Object buf, int count, Datatype type) throws MPIException {
        begin("writeAtAll", ParallelFile::startWriteAll, Position.at(offset), buf, count, type);
    }

    public Status writeAtAllEnd(Object buf) throws MPIException {
        return end("writeAtAll");
    }

    /** At this rank's pointer, which moves past all that the call asks for. */
    public Status read(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::read, OWN, buf, count, type);
    }

    public Status write(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::write, OWN, buf, count, type);
    }

    public Request iRead(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startRead, OWN, buf, count, type);
    }

    public Request iWrite(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startWrite, OWN, buf, count, type);
    }

    /** The collective form. */
    public Status readAll(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::readAll, OWN, buf, count, type);
    }

    public Status writeAll(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::writeAll, OWN, buf, count, type);
    }

    public Request iReadAll(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startReadAll, OWN, buf, count, type);
    }

    public Request iWriteAll(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startWriteAll, OWN, buf, count, type);
    }

    public void readAllBegin(Object buf, int count, Datatype type) throws MPIException {
        begin("readAll", ParallelFile::startReadAll, OWN, buf, count, type);
    }

    public Status readAllEnd(Object buf) throws MPIException {
        return end("readAll");
    }

    public void writeAllBegin(Object buf, int count, Datatype type) throws MPIException {
        begin("writeAll", ParallelFile::startWriteAll, OWN, buf, count, type);
    }

    public Status writeAllEnd(Object buf) throws MPIException {
        return end("writeAll");
    }

    /** At the shared pointer. All ranks must have the same view. */
    public Status readShared(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::read, SHARED, buf, count, type);
    }

    public Status writeShared(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::write, SHARED, buf, count, type);
    }

    public Request iReadShared(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startRead, SHARED, buf, count, type);
    }

    public Request iWriteShared(Buffer buf, int count, Datatype type) throws MPIException {
        return start(ParallelFile::startWrite, SHARED, buf, count, type);
    }

    /** Collective, at the shared pointer, in rank order. */
    public Status readOrdered(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::readAll, SHARED, buf, count, type);
    }

    public Status writeOrdered(Object buf, int count, Datatype type) throws MPIException {
        return transfer(ParallelFile::writeAll, SHARED, buf, count, type);
    }

    public void readOrderedBegin(Object buf, int count, Datatype type) throws MPIException {
        begin("readOrdered", ParallelFile::startReadAll, SHARED, buf, count, type);
    }

    public Status readOrderedEnd(Object buf) throws MPIException {
        return end("readOrdered");
    }

    public void writeOrderedBegin(Object buf, int count, Datatype type) throws MPIException {
        begin("writeOrdered", ParallelFile::startWriteAll, SHARED, buf, count, type);
    }

    public Status writeOrderedEnd(Object buf) throws MPIException {
        return end("writeOrdered");
    }
}
