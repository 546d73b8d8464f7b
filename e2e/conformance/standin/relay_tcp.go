package main

import (
	"errors"
	"io"
	"log"
	"net"
	"net/netip"
	"sync"
)

// relayTCP passes connections on until the result is closed. Open connections outlive that.
func relayTCP(from, to netip.AddrPort) (io.Closer, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(from))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				if !errors.Is(err, net.ErrClosed) {
					log.Printf("the relay at %s has stopped: %v", from, err)
				}
				return
			}
			go relayConnection(client, to)
		}
	}()
	return listener, nil
}

func relayConnection(client *net.TCPConn, to netip.AddrPort) {
	defer client.Close()
	server, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(to))
	if err != nil {
		log.Printf("relaying from %s: %v", client.LocalAddr(), err)
		reset(client)
		return
	}
	defer server.Close()

	var directions sync.WaitGroup
	directions.Go(func() { copyStream(server, client) })
	directions.Go(func() { copyStream(client, server) })
	directions.Wait()
}

// copyStream also passes on how the stream ended, so that a client sees what it would see without
// the relay: a half-close as a half-close, and a reset as a reset.
func copyStream(destination, source *net.TCPConn) {
	if _, err := io.Copy(destination, source); err != nil {
		reset(destination)
		return
	}
	destination.CloseWrite()
}

func reset(connection *net.TCPConn) {
	connection.SetLinger(0)
	connection.Close()
}
