package mpi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Programs that were written for, or compiled against, Open MPI's bindings find every member that they can name. */
class SignaturesTest {
    @Test
    void everyMemberOfOpenMpiIsThereWithItsDescriptor() throws Exception {
        List<String> expected = reference();
        Set<String> actual = new HashSet<>();
        for (String type : expected.stream()
                .map(line -> line.substring(0, line.indexOf(' ')))
                .distinct()
                .toList()) {
            describe(Class.forName("mpi." + type)).forEach(member -> actual.add(type + " " + member));
        }
        assertThat(expected)
                .hasSizeGreaterThan(600)
                .filteredOn(line -> !actual.contains(line))
                .isEmpty();
    }

    private static List<String> reference() throws IOException {
        try (InputStream in = SignaturesTest.class.getResourceAsStream("open-mpi-members.txt")) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .toList();
        }
    }

    private static Stream<String> describe(Class<?> type) {
        Stream<String> supertypes = Stream.<Class<?>>iterate(type, t -> t != null, Class::getSuperclass)
                .flatMap(t -> Stream.concat(Stream.of(t), Stream.of(t.getInterfaces())))
                .filter(t -> Modifier.isPublic(t.getModifiers()))
                .map(t -> "is " + t.getName());
        Stream<String> members = Stream.<Member[]>of(
                        type.getDeclaredFields(),
                        type.getDeclaredConstructors(),
                        type.getDeclaredMethods(),
                        type.getMethods())
                .flatMap(Arrays::stream)
                .map(SignaturesTest::describe);
        return Stream.concat(supertypes, members);
    }

    private static String describe(Member member) {
        int shown = Modifier.PUBLIC | Modifier.PROTECTED | Modifier.STATIC | Modifier.ABSTRACT;
        String modifiers = Modifier.toString(member.getModifiers() & shown);
        if (member instanceof Field field) {
            return modifiers + " " + field.getName() + " " + field.getType().descriptorString() + valueOf(field);
        }
        Executable code = (Executable) member;
        Class<?> result = code instanceof Method method ? method.getReturnType() : void.class;
        return modifiers + " " + (code instanceof Method ? code.getName() : "<init>") + " "
                + MethodType.methodType(result, code.getParameterTypes()).descriptorString()
                + (List.of(code.getExceptionTypes()).contains(MPIException.class) ? " throws" : "");
    }

    private static String valueOf(Field field) {
        try {
            return Modifier.isPublic(field.getModifiers()) && field.getType() == int.class
                    ? " = " + field.get(null)
                    : "";
        } catch (IllegalAccessException e) {
            throw new LinkageError(field + " is public", e);
        }
    }
}
