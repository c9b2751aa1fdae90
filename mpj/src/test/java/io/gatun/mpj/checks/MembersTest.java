package io.gatun.mpj.checks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import mpi.MPI;
import org.junit.jupiter.api.Test;

class MembersTest {
    @Test
    void aProgramCompiledForMpjExpressLinks() throws Exception {
        try (var list = MembersTest.class.getResourceAsStream("mpj-express-members.txt")) {
            List<String> members =
                    new String(list.readAllBytes(), UTF_8).lines().skip(1).toList();
            assertThat(members).hasSizeGreaterThan(250).allMatch(MembersTest::links);
        }
        assertThat(links("mpi.Comm instance Rank ()J")).isFalse();
    }

    @Test
    void theConstantsHaveTheirValues() {
        assertThat(List.of(MPI.UNDEFINED, MPI.ANY_SOURCE, MPI.ANY_TAG, MPI.PROC_NULL, MPI.GRAPH, MPI.CART))
                .containsExactly(-1, -2, -2, -3, 1, 2);
        assertThat(List.of(MPI.IDENT, MPI.SIMILAR, MPI.UNEQUAL, MPI.CONGRUENT)).containsExactly(0, 1, 2, 3);
        assertThat(List.of(
                        MPI.BYTE.baseType,
                        MPI.INT2.baseType,
                        MPI.PACKED.baseType,
                        MPI.OBJECT.baseType,
                        MPI.LB.baseType))
                .containsExactly(1, 5, 9, 12, -1);
    }

    /** Resolves the member as a JVM does for a class in another package. */
    private static boolean links(String member) {
        String[] words = member.split(" ", -1);
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        try {
            Class<?> owner = Class.forName(words[0]);
            if (words[1].equals("extends")) {
                return Class.forName(words[2]).isAssignableFrom(owner);
            }
            boolean isStatic = words[1].equals("static");
            boolean isField = !words[3].startsWith("(");
            MethodType type = MethodType.fromMethodDescriptorString((isField ? "()" : "") + words[3], null);
            if (isField) {
                return null
                        != (isStatic
                                ? lookup.findStaticGetter(owner, words[2], type.returnType())
                                : lookup.findGetter(owner, words[2], type.returnType()));
            }
            return null
                    != (words[2].equals("<init>")
                            ? lookup.findConstructor(owner, type)
                            : isStatic
                                    ? lookup.findStatic(owner, words[2], type)
                                    : lookup.findVirtual(owner, words[2], type));
        } catch (ReflectiveOperationException | TypeNotPresentException e) {
            return false;
        }
    }
}
