package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// Services that ask for no address get the ones after this, which are all local in the sandbox.
var dynamicRangeStart = netip.MustParseAddr("10.200.0.0")

// loadBalancer gives each Service of type LoadBalancer an address, and relays its ports. Hawser runs
// on the node and not in a pod, so traffic goes to the node's targetPort, whatever the selector says.
type loadBalancer struct {
	client      kubernetes.Interface
	staticRange netip.Prefix
	lastDynamic netip.Addr
	dynamic     map[types.UID]netip.Addr
	// The open relays of each Service, by its key.
	relays map[string]map[forwarding]io.Closer
}

// forwarding is one port of a Service.
type forwarding struct {
	protocol corev1.Protocol
	from, to netip.AddrPort
}

func newLoadBalancer(client kubernetes.Interface, staticRange netip.Prefix) *loadBalancer {
	return &loadBalancer{
		client:      client,
		staticRange: staticRange,
		lastDynamic: dynamicRangeStart,
		dynamic:     map[types.UID]netip.Addr{},
		relays:      map[string]map[forwarding]io.Closer{},
	}
}

func (b *loadBalancer) run(ctx context.Context) error {
	return reconcile(ctx, b.client, "services", b.sync)
}

func (b *loadBalancer) sync(ctx context.Context, key string, service *corev1.Service) error {
	if service == nil || service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return b.setRelays(key, nil)
	}
	address, isUsable := b.addressFor(service)
	if !isUsable {
		log.Printf("service %s gets no address: %s is not in %s", key, service.Spec.LoadBalancerIP, b.staticRange)
		if err := b.setRelays(key, nil); err != nil {
			return err
		}
		return b.publish(ctx, service, nil)
	}

	wanted := map[forwarding]bool{}
	for _, port := range service.Spec.Ports {
		if port.TargetPort.IntVal == 0 {
			return fmt.Errorf("targetPort %q is not a number", port.TargetPort.StrVal)
		}
		wanted[forwarding{
			protocol: port.Protocol,
			from:     netip.AddrPortFrom(address, uint16(port.Port)),
			to:       netip.AddrPortFrom(netip.MustParseAddr(nodeAddress), uint16(port.TargetPort.IntVal)),
		}] = true
	}
	// The ports open first, so that a published address always answers.
	if err := b.setRelays(key, wanted); err != nil {
		return err
	}
	return b.publish(ctx, service, []corev1.LoadBalancerIngress{{IP: address.String()}})
}

// addressFor never gives a dynamic address twice, so a Service that is recreated loses its address,
// as it would in a cloud.
func (b *loadBalancer) addressFor(service *corev1.Service) (address netip.Addr, isUsable bool) {
	if service.Spec.LoadBalancerIP != "" {
		address, err := netip.ParseAddr(service.Spec.LoadBalancerIP)
		return address, err == nil && b.staticRange.Contains(address)
	}
	if _, exists := b.dynamic[service.UID]; !exists {
		b.lastDynamic = b.lastDynamic.Next()
		b.dynamic[service.UID] = b.lastDynamic
	}
	return b.dynamic[service.UID], true
}

// setRelays closes and opens a Service's relays, and leaves those alone that have not changed.
func (b *loadBalancer) setRelays(key string, wanted map[forwarding]bool) error {
	if b.relays[key] == nil {
		b.relays[key] = map[forwarding]io.Closer{}
	}
	open := b.relays[key]
	for port, relay := range open {
		if !wanted[port] {
			relay.Close()
			delete(open, port)
			log.Printf("service %s no longer relays %s", key, port)
		}
	}
	for port := range wanted {
		if open[port] != nil {
			continue
		}
		relay, err := port.startRelay()
		if err != nil {
			return err
		}
		open[port] = relay
		log.Printf("service %s relays %s", key, port)
	}
	return nil
}

// publish writes one address or none to the Service's status, unless that is what it holds.
func (b *loadBalancer) publish(ctx context.Context, service *corev1.Service, ingress []corev1.LoadBalancerIngress) error {
	current := service.Status.LoadBalancer.Ingress
	if len(current) == len(ingress) && (len(ingress) == 0 || current[0].IP == ingress[0].IP) {
		return nil
	}
	service.Status.LoadBalancer.Ingress = ingress
	_, err := b.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

func (f forwarding) startRelay() (io.Closer, error) {
	switch f.protocol {
	case corev1.ProtocolTCP:
		return relayTCP(f.from, f.to)
	case corev1.ProtocolUDP:
		return relayUDP(f.from, f.to)
	default:
		return nil, fmt.Errorf("protocol %s is not supported", f.protocol)
	}
}

func (f forwarding) String() string {
	return fmt.Sprintf("%s from %s to %s", f.protocol, f.from, f.to)
}
