package node

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
)

// Resolve returns the addresses of [HOST]:PORT in order, and at least one. Without a host that is loopback. A name's IPv6
// addresses count only if it has no others, since they would lead to the same machines.
func Resolve(ctx context.Context, name string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(name)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return nil, err
	}
	hosts, err := net.DefaultResolver.LookupNetIP(ctx, "ip", cmp.Or(host, "127.0.0.1"))
	if err != nil {
		return nil, err
	}
	var addresses []netip.AddrPort
	for _, host := range hosts {
		addresses = append(addresses, netip.AddrPortFrom(host.Unmap(), uint16(port)))
	}
	slices.SortFunc(addresses, netip.AddrPort.Compare) // IPv4 first
	family := addresses[0].Addr().Is4()
	return slices.DeleteFunc(addresses, func(a netip.AddrPort) bool { return a.Addr().Is4() != family }), nil
}
