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

// listen takes the preferred port, or any other if that is taken or zero.
func listen(preferred int) (net.Listener, error) {
	if listener, err := net.Listen("tcp", address(preferred)); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", address(0))
}

// freePorts returns a different free port for each preference.
func freePorts(preferred ...int) (ports []int, err error) {
	for _, port := range preferred {
		listener, listenErr := listen(port)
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
