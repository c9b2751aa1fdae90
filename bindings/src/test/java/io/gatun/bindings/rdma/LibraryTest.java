package io.gatun.bindings.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.bindings.linux.ErrnoException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** The C library stands in for the RDMA ones, which need a device. */
class LibraryTest {
    private final Library libc = new Library(Linker.nativeLinker().defaultLookup());

    @Test
    void passesSegmentsIntsAndLongs() {
        MemorySegment text = Arena.ofAuto().allocateFrom("verbs");
        assertThat(libc.pointer("memchr", text, (int) 'b', 5L)).isEqualTo(text.address() + 3);
    }

    @Test
    void aFailureNamesItsCall() {
        assertThatThrownBy(() -> libc.status("close", -1))
                .isInstanceOf(ErrnoException.class)
                .hasMessageContaining("close");
    }
}
