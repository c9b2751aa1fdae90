package io.gatun.core.network;

import java.math.BigInteger;
import java.net.InetAddress;

/** The addresses whose first {@code prefixLength} bits are those of {@code address}. */
record Subnet(InetAddress address, int prefixLength) {
    /** Reads {@code 10.1.0.0/16}, {@code fd00::/8} or a single address, or throws IllegalArgumentException. */
    static Subnet parse(String text) {
        int slash = text.indexOf('/');
        String literal = slash < 0 ? text : text.substring(0, slash);
        if (!literal.contains(":") && literal.split("\\.", -1).length != Integer.BYTES) {
            throw new IllegalArgumentException("an IPv4 address has four numbers"); // The JDK reads 10.1 as 10.0.0.1.
        }
        InetAddress address = InetAddress.ofLiteral(literal);
        int bits = address.getAddress().length * Byte.SIZE;
        int prefixLength = slash < 0 ? bits : Integer.parseInt(text.substring(slash + 1));
        if (prefixLength < 0 || prefixLength > bits) {
            throw new IllegalArgumentException("the prefix length must be from 0 to " + bits);
        }
        return new Subnet(address, prefixLength);
    }

    boolean contains(InetAddress other) {
        byte[] mine = address.getAddress();
        byte[] theirs = other.getAddress();
        BigInteger differing = new BigInteger(1, mine).xor(new BigInteger(1, theirs));
        return mine.length == theirs.length && differing.bitLength() <= mine.length * Byte.SIZE - prefixLength;
    }
}
