package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/gerun/gerun/remote/internal/node"
)

// resolve returns every address that the workers' names have, once each and in order.
func resolve(ctx context.Context, workers []string, trust node.Trust) ([]netip.AddrPort, error) {
	if len(workers) == 0 {
		return nil, errors.New("no worker is named")
	}
	var all []netip.AddrPort
	for _, name := range workers {
		addresses, err := node.Resolve(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("worker %q: %w", name, err)
		}
		for _, address := range addresses {
			if err := trust.Allows(address.Addr()); err != nil {
				return nil, fmt.Errorf("worker %w", err)
			}
			if !slices.Contains(all, address) {
				all = append(all, address)
			}
		}
	}
	return all, nil
}

// returnAddress is where the driver listens for the workers' replies. Unless a host is given, that is on its way to them.
func returnAddress(ctx context.Context, listen string, workers []netip.AddrPort) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(cmp.Or(listen, ":0"))
	if err != nil {
		return netip.AddrPort{}, err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		farthest := workers[max(slices.IndexFunc(workers, func(a netip.AddrPort) bool { return !a.Addr().IsLoopback() }), 0)]
		route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(farthest)) // which sends nothing
		if err != nil {
			return netip.AddrPort{}, fmt.Errorf("there is no route to worker %s: %w", farthest, err)
		}
		defer route.Close()
		host = route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap().String()
	}
	addresses, err := node.Resolve(ctx, net.JoinHostPort(host, port))
	if err != nil {
		return netip.AddrPort{}, err
	}
	return addresses[0], nil
}
