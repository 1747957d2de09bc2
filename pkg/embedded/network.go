package embedded

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"
)

const loopback = "127.0.0.1"

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// freePorts returns a different free port for each preference: that port if it
// is free, and any other if it is taken or zero.
func freePorts(preferred ...int) (ports []int, err error) {
	for _, port := range preferred {
		listener, listenErr := net.Listen("tcp", address(port))
		if listenErr != nil {
			listener, listenErr = net.Listen("tcp", address(0))
		}
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// waitFor repeats check until it passes.
func waitFor(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}
