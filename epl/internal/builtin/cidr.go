package builtin

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// bindCIDR tests an address against networks. As with `in`, the answer is null if the address is not
// one, or if no network holds it and one of them is unknown.
func bindCIDR(c Call) (Eval, error) {
	if len(c.Args) < 2 {
		return nil, errors.New("cidr needs a network after the address, such as '10.0.0.0/8'")
	}
	networks := make([]func() (netip.Prefix, bool), len(c.Args)-1)
	for i, arg := range c.Args[1:] {
		var err error
		if networks[i], err = compiled(arg, parseNetwork); err != nil {
			return nil, err
		}
	}
	return apply(c.Args[0].Eval, func(v val) val {
		address, err := netip.ParseAddr(withoutZone(v.Str()))
		if err != nil {
			return value.Null
		}
		answer := value.Bool(false)
		for _, next := range networks {
			if network, ok := next(); !ok {
				answer = value.Null
			} else if network.Contains(address.Unmap()) {
				return value.Bool(true)
			}
		}
		return answer
	}), nil
}

// withoutZone drops the interface from an address such as fe80::1%eth0.
func withoutZone(address string) string {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "%")
	return address
}

// parseNetwork also takes a single address. IPv4 that is written as IPv6 counts as IPv4.
func parseNetwork(s string) (netip.Prefix, error) {
	const mappedBits = 96
	s = strings.TrimSpace(s)
	network, err := netip.ParsePrefix(s)
	if address, notAddress := netip.ParseAddr(s); notAddress == nil {
		network = netip.PrefixFrom(address, address.BitLen())
	} else if err != nil {
		return network, fmt.Errorf("%q is not a network such as '10.0.0.0/8' or '2001:db8::/32'", s)
	}
	if network.Addr().Is4In6() && network.Bits() >= mappedBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
	}
	return network, nil
}
