package io.gatun.launcher.programs;

import java.io.IOException;

/** Repeats a line of its input, and ends with a child still running, whose process id it prints. */
public final class Parent {
    private Parent() {}

    public static void main(String[] args) throws IOException {
        IO.println("read " + IO.readln());
        IO.println(new ProcessBuilder("sleep", "1000").start().pid());
    }
}
