package main

import (
	"context"
	"fmt"
	"log"
	"net/netip"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// kubelet runs the echo server for each scheduled pod, whatever its image, and reports it ready.
type kubelet struct {
	client  kubernetes.Interface
	echo    string
	volumes string
	logs    *logServer
	network podNetwork
	running map[string]*runningPod
}

type runningPod struct {
	uid       types.UID
	address   netip.Addr
	container *container
}

func newKubelet(client kubernetes.Interface, echo, volumes string, logs *logServer) *kubelet {
	return &kubelet{client: client, echo: echo, volumes: volumes, logs: logs, running: map[string]*runningPod{}}
}

func (k *kubelet) run(ctx context.Context) error {
	return reconcile(ctx, k.client, "pods", k.sync)
}

func (k *kubelet) sync(ctx context.Context, key string, pod *corev1.Pod) error {
	if old := k.running[key]; old != nil && (pod == nil || pod.UID != old.uid || pod.DeletionTimestamp != nil) {
		old.container.stop()
		k.logs.remove(key)
		delete(k.running, key)
	}
	if pod == nil || pod.Spec.NodeName != nodeName {
		return nil
	}
	if pod.DeletionTimestamp != nil {
		return k.confirmDeletion(ctx, pod)
	}
	if k.running[key] == nil {
		if err := k.start(ctx, key, pod); err != nil {
			return err
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return nil
	}
	return k.reportReady(ctx, pod, k.running[key])
}

func (k *kubelet) start(ctx context.Context, key string, pod *corev1.Pod) error {
	if len(pod.Spec.Containers) != 1 {
		return fmt.Errorf("only pods with one container are supported, and this has %d", len(pod.Spec.Containers))
	}
	root := filepath.Join(k.volumes, string(pod.UID))
	if err := writeVolumes(ctx, k.client, pod, root); err != nil {
		return err
	}
	container, err := startContainer(k.echo, pod, root, k.logs.create(key))
	if err != nil {
		return err
	}
	address, err := k.network.connect(container.pid())
	if err != nil {
		container.stop()
		return err
	}
	k.running[key] = &runningPod{uid: pod.UID, address: address, container: container}
	log.Printf("pod %s runs at %s", key, address)
	return nil
}

func (k *kubelet) reportReady(ctx context.Context, pod *corev1.Pod, running *runningPod) error {
	if err := running.container.checkListening(); err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.PodIP = running.address.String()
	pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
	}
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// confirmDeletion removes a terminating pod, which the API server keeps until its kubelet does so.
func (k *kubelet) confirmDeletion(ctx context.Context, pod *corev1.Pod) error {
	err := k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      &metav1.Preconditions{UID: &pod.UID},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
