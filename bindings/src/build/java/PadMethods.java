import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.attribute.CodeAttribute;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Pads each method that is marked NoInline, in the folder of classes that it is given. Doing it twice changes nothing. */
final class PadMethods {
    /** One more than HotSpot's FreqInlineSize, the most that it inlines at a hot call. */
    private static final int LEAST_BYTES = 326;

    private static final String MARK = "Lio/gatun/bindings/linux/NoInline;";

    void main(String[] folder) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(folder[0]))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".class")).toList()) {
                ClassModel model = ClassFile.of().parse(file);
                if (model.methods().stream().anyMatch(method -> lack(method) > 0)) {
                    Files.write(file, pad(model));
                }
            }
        }
    }

    private static int lack(MethodModel method) {
        boolean marked = method.findAttribute(Attributes.runtimeInvisibleAnnotations()).stream()
                .flatMap(attribute -> attribute.annotations().stream())
                .anyMatch(annotation -> annotation.className().equalsString(MARK));
        return marked ? LEAST_BYTES - ((CodeAttribute) method.code().orElseThrow()).codeLength() : 0;
    }

    private static byte[] pad(ClassModel model) {
        return ClassFile.of().transformClass(model, (builder, element) -> {
            if (element instanceof MethodModel method && lack(method) > 0) {
                builder.transformMethod(
                        method,
                        MethodTransform.transformingCode(CodeTransform.endHandler(
                                code -> IntStream.range(0, lack(method)).forEach(_ -> code.nop()))));
            } else {
                builder.with(element);
            }
        });
    }
}
