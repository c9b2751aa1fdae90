package io.gatun.launcher;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;

/**
 * A block of Java in the manual: a whole program, or else statements.
 *
 * @param given members that the statements use, from a comment that starts with "given:" on the line before the block
 */
record Snippet(Path page, long line, String given, String code) {
    private static final Pattern BLOCK =
            Pattern.compile("(?:<!-- given: ([^\n]*?) -->\n)? *```java\n(.*?)```", Pattern.DOTALL);
    private static final Pattern IMPORT = Pattern.compile("(?m)^import .*");

    private static final String GATUN_SCOPE = """
            import static io.gatun.core.data.Datatype.*;
            import static io.gatun.file.OpenMode.*;
            import io.gatun.*;
            import io.gatun.collectives.*;
            import io.gatun.core.*;
            import io.gatun.core.affinity.*;
            import io.gatun.core.data.*;
            import io.gatun.core.reduce.*;
            import io.gatun.core.topology.*;
            import io.gatun.file.*;
            class %s { Gatun job; Communicator world; Channel channel; Arena arena; int left, right;
            """;
    private static final String MPI_SCOPE = "import mpi.*; class %s { Comm world; int left, right;";
    private static final String VERBS_SCOPE = "import io.gatun.verbs.*; class %s {";

    static List<Snippet> allOn(Path page) throws IOException {
        String text = Files.readString(page);
        return BLOCK.matcher(text)
                .results()
                .map(block -> new Snippet(
                        page,
                        text.substring(0, block.start(2)).lines().count(),
                        Objects.toString(block.group(1), ""),
                        block.group(2)))
                .toList();
    }

    boolean isProgram() {
        return code.contains("void main(");
    }

    /** A file to compile, with the page's name and line numbers. */
    JavaFileObject source() {
        String name = page.getFileName().toString().replaceAll("\\W", "_") + "_" + line;
        String padding = "\n".repeat((int) line);
        String source = isProgram()
                ? padding + code
                : scope(name).replace('\n', ' ') + padding
                        + IMPORT.matcher(code).replaceAll("") + "}}";
        return SimpleJavaFileObject.forSource(URI.create("manual:/" + name + ".java"), source);
    }

    private String scope(String name) {
        StringBuilder scope = new StringBuilder("import module java.base;");
        IMPORT.matcher(code).results().forEach(own -> scope.append(own.group()));
        String dialect = code.contains("MPI.") ? MPI_SCOPE : code.contains("Rdma.") ? VERBS_SCOPE : GATUN_SCOPE;
        return scope + dialect.formatted(name) + given + "; void statements() throws Exception {";
    }
}
