// Package loopback opens the simulators' ports.
package loopback

import (
	"fmt"
	"net"
)

// Listen takes the preferred port, or any other if that is taken or zero.
func Listen(preferred int) (net.Listener, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", preferred))
	if err != nil && preferred != 0 {
		return Listen(0)
	}
	return listener, err
}

// Port is a listener's.
func Port(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }
