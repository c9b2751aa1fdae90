package io.gatun.benchmarks.rank;

/** One row of the results: a case at a size, plain or used. Its text is what the ranks of both sides read and print. */
public record Point(String name, Size size, boolean used) {
    public static Point parse(String name, String size, String form) {
        return new Point(name, Size.parse(size), form.equals("used"));
    }

    public String form() {
        return used ? "used" : "plain";
    }

    @Override
    public String toString() {
        return String.join(",", name, size.toString(), form());
    }
}
