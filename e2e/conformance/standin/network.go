package main

import (
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
)

// The node's end of every pod's link. Pods get the addresses after it. They cannot be in
// 10.0.0.0/8, since all of that range is local in the sandbox.
var podGateway = netip.MustParseAddr("172.20.0.1")

// podNetwork joins each pod's network namespace to the sandbox's with a veth pair, which the kernel
// removes when the pod's process ends. An address is never used twice.
type podNetwork struct {
	last netip.Addr
}

// connect gives an address to the network namespace of this process.
func (n *podNetwork) connect(pid int) (netip.Addr, error) {
	if !n.last.IsValid() {
		n.last = podGateway
	}
	n.last = n.last.Next()
	address, link := n.last, fmt.Sprintf("pod%d", pid)

	err := runBatch(exec.Command("ip", "-batch", "-"),
		fmt.Sprintf("link add %s type veth peer name eth0 netns %d", link, pid),
		fmt.Sprintf("address add %s peer %s dev %s", podGateway, address, link),
		fmt.Sprintf("link set %s up", link),
	)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("setting up the node's end of the link: %w", err)
	}
	err = runBatch(exec.Command("nsenter", "--net", "--target", strconv.Itoa(pid), "ip", "-batch", "-"),
		fmt.Sprintf("address add %s peer %s dev eth0", address, podGateway),
		"link set lo up",
		"link set eth0 up",
		fmt.Sprintf("route add default via %s", podGateway),
	)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("setting up the pod's end of the link: %w", err)
	}
	return address, nil
}

func runBatch(command *exec.Cmd, lines ...string) error {
	command.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
