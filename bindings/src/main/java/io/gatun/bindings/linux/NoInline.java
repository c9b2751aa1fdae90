package io.gatun.bindings.linux;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has the JIT compile a method once, and not again in each caller. The JIT runs on a rank's own core, and a branch that is
 * first taken late makes it start all over with whatever it has inlined there.
 *
 * <p>No JVM flag is needed: the build pads the method with unreachable code, to more than HotSpot ever inlines.
 */
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
public @interface NoInline {}
