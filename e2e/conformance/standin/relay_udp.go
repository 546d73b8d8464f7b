package main

import (
	"errors"
	"io"
	"log"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	maxDatagram = 65535
	// How long a client keeps its socket towards the target after its last datagram.
	flowTimeout = 30 * time.Second
)

// udpRelay gives each client a socket of its own towards the target, as NAT would. The target
// can therefore tell clients apart, and send any number of replies.
type udpRelay struct {
	listener *net.UDPConn
	target   netip.AddrPort
	flows    sync.Map // From the client's netip.AddrPort to its *net.UDPConn.
}

// relayUDP passes datagrams and their replies on until the result is closed.
func relayUDP(from, to netip.AddrPort) (io.Closer, error) {
	listener, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(from))
	if err != nil {
		return nil, err
	}
	relay := &udpRelay{listener: listener, target: to}
	go relay.relayRequests()
	return listener, nil
}

func (r *udpRelay) relayRequests() {
	buffer := make([]byte, maxDatagram)
	for {
		size, client, err := r.listener.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			err = r.send(client, buffer[:size])
		}
		if err != nil {
			log.Printf("relaying from %s: %v", r.listener.LocalAddr(), err)
		}
	}
}

func (r *udpRelay) send(client netip.AddrPort, datagram []byte) error {
	flow, err := r.flowOf(client)
	if err != nil {
		return err
	}
	flow.SetReadDeadline(time.Now().Add(flowTimeout))
	_, err = flow.Write(datagram)
	return err
}

func (r *udpRelay) flowOf(client netip.AddrPort) (*net.UDPConn, error) {
	if flow, exists := r.flows.Load(client); exists {
		return flow.(*net.UDPConn), nil
	}
	flow, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(r.target))
	if err != nil {
		return nil, err
	}
	r.flows.Store(client, flow)
	go r.relayReplies(client, flow)
	return flow, nil
}

// relayReplies ends the flow when it times out, or when nothing listens at the target.
func (r *udpRelay) relayReplies(client netip.AddrPort, flow *net.UDPConn) {
	defer flow.Close()
	defer r.flows.Delete(client)
	buffer := make([]byte, maxDatagram)
	for {
		size, err := flow.Read(buffer)
		if err != nil {
			return
		}
		r.listener.WriteToUDPAddrPort(buffer[:size], client)
	}
}
