package main

import (
	"cmp"
	"errors"
	"net"
	"strings"
)

// addressFlag is HOST:PORT. Without a host it is on loopback.
type addressFlag string

func (f *addressFlag) String() string { return string(*f) }
func (f *addressFlag) Type() string   { return "address" }

func (f *addressFlag) Set(flag string) error {
	if !strings.Contains(flag, ":") {
		flag = ":" + flag
	}
	host, port, err := net.SplitHostPort(flag)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil || port == "" {
		return errors.New("write a port, such as 9090, or HOST:PORT")
	}
	*f = addressFlag(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	return nil
}
