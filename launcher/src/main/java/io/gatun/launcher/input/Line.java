package io.gatun.launcher.input;

import io.gatun.core.GatunException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A line of a user's file, which knows its place so that a fault can name it. */
public record Line(String place, String text) {
    private static final int MAX_FILE_BYTES = 16 << 20;

    /** All lines of a UTF-8 file, which may also be a pipe. */
    public static List<Line> readAll(Path file) {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_FILE_BYTES + 1);
        } catch (IOException e) {
            throw Files.exists(file)
                    ? new BadInput("cannot read " + file, e)
                    : new BadInput("there is no file " + file);
        }
        if (bytes.length > MAX_FILE_BYTES) {
            throw new BadInput(file + " is larger than the limit of " + (MAX_FILE_BYTES >> 20) + " MiB");
        }
        return split(file.toString(), new String(bytes, StandardCharsets.UTF_8));
    }

    public static List<Line> split(String name, String text) {
        List<Line> lines = new ArrayList<>();
        // Files that were joined with cat have a byte-order mark at each seam.
        for (String line : text.replace("\uFEFF", "").lines().toList()) {
            String place = name + ":" + (lines.size() + 1);
            if (line.indexOf('\0') >= 0) {
                throw new BadInput(place + ": this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
            }
            lines.add(new Line(place, line));
        }
        return lines;
    }

    /** The lines that still say something without the comments of host and rank files, with single spaces. */
    public static List<Line> withoutComments(List<Line> lines) {
        List<Line> kept = new ArrayList<>();
        Line commentStart = null;
        for (Line line : lines) {
            StringBuilder rest = new StringBuilder();
            for (int at = 0; at < line.text.length(); at++) {
                if (line.text.startsWith(commentStart == null ? "/*" : "*/", at)) {
                    commentStart = commentStart == null ? line : null;
                    rest.append(' ');
                    at++;
                } else if (commentStart == null) {
                    if (line.text.charAt(at) == '#' || line.text.startsWith("//", at)) {
                        break;
                    }
                    rest.append(line.text.charAt(at));
                }
            }
            String text = rest.toString().replaceAll("[\\h\\s]+", " ").strip();
            if (!text.isEmpty()) {
                kept.add(new Line(line.place, text));
            }
        }
        if (commentStart != null) {
            throw commentStart.fault("the comment that starts with /* is never closed");
        }
        return kept;
    }

    /** Applies a parser to the text, and adds this line's place to its complaint. */
    public <T> T parse(Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (GatunException e) {
            throw new BadInput(place, e);
        }
    }

    public BadInput fault(String cause) {
        return new BadInput(place + ": " + cause);
    }
}
