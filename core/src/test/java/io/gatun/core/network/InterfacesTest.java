package io.gatun.core.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.GatunException;
import io.gatun.core.network.Interfaces.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Works on a made-up list of interfaces, and opens no socket. */
class InterfacesTest {
    private static final List<Address> HOST = List.of(
            address("lo", "127.0.0.1", 8, 0),
            address("docker0", "172.17.0.1", 16, 0),
            address("eth0", "10.1.2.3", 23, 1000),
            address("eth0", "fe80::1", 64, 1000),
            address("eth1", "fd00:7::3", 64, 1000),
            address("ib0", "10.9.0.3", 16, 100_000));

    private static Address address(String name, String literal, int prefixLength, int speed) {
        return new Address(name, InetAddress.ofLiteral(literal), prefixLength, speed);
    }

    private static String names(List<Address> addresses) {
        return String.join(" ", addresses.stream().map(Address::name).toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                         | ib0 eth0 eth1 lo docker0
            eth0,ib0                   | eth0 ib0
            ' eth0 , ib0, '            | eth0 ib0
            eth*                       | eth0 eth1
            eth*,^eth0                 | eth1
            ^docker0,lo                | ib0 eth0 eth1
            ^docker0,^lo               | ib0 eth0 eth1
            10.1.3.0/23                | eth0
            10.0.0.0/8,^10.9.0.0/16    | eth0
            fd00::/8,127.0.0.1         | eth1 lo
            ^0.0.0.0/0                 | eth1
            mlx0,eth0                  | eth0
            """)
    void choosesByNameAndSubnetInTheUsersOrderOrElseBySpeed(String choice, String expected) {
        assertThat(names(new Interfaces(choice, HOST).chosen())).isEqualTo(expected);
    }

    @Test
    void aJobOnOneHostKeepsToLoopbackUnlessInterfacesAreNamed() {
        assertThat(names(new Interfaces("", HOST).toListenOn(false))).isEqualTo("lo");
        assertThat(names(new Interfaces("^docker0", HOST).toListenOn(true))).isEqualTo("ib0 eth0 eth1");
        assertThat(names(new Interfaces("ib0", HOST).toListenOn(false))).isEqualTo("ib0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"eth7", "10.1.4.0/23", "fe80::/10", "^*"})
    void aChoiceThatLeavesNothingListsWhatTheHostHas(String choice) {
        assertThatThrownBy(() -> new Interfaces(choice, HOST).chosen())
                .isInstanceOf(GatunException.class)
                .hasMessageContainingAll("GATUN_INTERFACES", choice, "ib0 10.9.0.3/16");
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.1.0.0/33", "10.1.0.0/", "10.1.0.300", "10.1.0/24", "eth0/24", "fd00:::1/64"})
    void aBadSubnetIsQuoted(String choice) {
        assertThatThrownBy(() -> new Interfaces("eth0,^" + choice, HOST))
                .isInstanceOf(GatunException.class)
                .hasMessageContaining("'" + choice + "' is not a subnet");
    }

    @Test
    void aRouteSkipsOurOwnAddressesAndPrefersOurSubnets() {
        List<InetSocketAddress> offered = Endpoints.parse("h,172.17.0.1:1,127.0.0.5:2,10.200.0.1:3,[fd00:7::4]:4")
                .addresses();
        Interfaces interfaces = new Interfaces("^docker0", HOST);

        assertThat(interfaces.route(offered, false))
                .extracting(InetSocketAddress::getPort)
                .containsExactly(4, 3);
        assertThat(interfaces.route(offered, true)).containsExactlyInAnyOrderElementsOf(offered);
    }
}
