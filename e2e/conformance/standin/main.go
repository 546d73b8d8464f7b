// Standin plays the parts of a cluster that the conformance suite needs and the sandbox lacks: the
// scheduler, a kubelet with its pod network and logs, and a cloud's load balancer.
//
// It changes the network configuration, so it runs only inside e2e/scripts/sandbox.
package main

import (
	"context"
	"flag"
	"log"
	"net/netip"
	"os"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	var staticRange netip.Prefix
	echo := flag.String("echo", "", "The echo server, which plays every pod")
	volumes := flag.String("volumes", "", "The folder for the pods' volumes")
	certificate := flag.String("tls-certificate", "", "The certificate with which pod logs are served")
	key := flag.String("tls-key", "", "The key of that certificate")
	flag.TextVar(&staticRange, "static-range", staticRange, "The addresses that loadBalancerIP may ask for")
	flag.Parse()
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	if os.Getenv("SANDBOX") == "" {
		log.Fatal("the stand-in runs only inside e2e/scripts/sandbox")
	}

	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatalf("reading KUBECONFIG: %v", err)
	}
	config.QPS = -1 // No limit: the suite creates dozens of pods at once.
	client := kubernetes.NewForConfigOrDie(config)

	logs := &logServer{}
	parts, ctx := errgroup.WithContext(context.Background())
	parts.Go(func() error { return logs.serve(ctx, *certificate, *key) })
	parts.Go(func() error { return schedule(ctx, client) })
	parts.Go(func() error { return newKubelet(client, *echo, *volumes, logs).run(ctx) })
	parts.Go(func() error { return newLoadBalancer(client, staticRange).run(ctx) })
	log.Fatal(parts.Wait())
}
