package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
)

// container is an echo server's process. The server binds fixed ports on all addresses, so each
// gets a network namespace. It shares the file system.
type container struct {
	process *os.Process
}

// startContainer runs the program as the pod's container, whose volumes are beneath root.
func startContainer(program string, pod *corev1.Pod, root string, output *podLog) (*container, error) {
	variables, err := environment(pod, root)
	if err != nil {
		return nil, err
	}
	command := exec.Command(program)
	command.Env = variables
	command.Stdout, command.Stderr = output, output
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting the echo server: %w", err)
	}
	go func() {
		// A process that stop has killed does not count as having exited.
		if err := command.Wait(); command.ProcessState.Exited() {
			log.Printf("pod %s/%s ended by itself (%v), and wrote:\n%s", pod.Namespace, pod.Name, err, output)
		}
	}()
	return &container{process: command.Process}, nil
}

func (c *container) pid() int {
	return c.process.Pid
}

func (c *container) stop() {
	_ = c.process.Kill() // This fails only if the process has ended already.
}

// checkListening stands in for a readiness probe: it succeeds once the server has bound a socket.
func (c *container) checkListening() error {
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		// Each table has a heading, and then a line for each socket of the network namespace.
		table, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", c.pid(), protocol))
		if err == nil && strings.Count(string(table), "\n") > 1 {
			return nil
		}
	}
	return errors.New("the echo server is not listening yet")
}

func environment(pod *corev1.Pod, root string) ([]string, error) {
	spec := pod.Spec.Containers[0]
	variables := []string{}
	for _, variable := range spec.Env {
		value, err := valueOf(variable, pod)
		if err != nil {
			return nil, err
		}
		// Volumes are not really mounted, so a path into one is changed to where its files are.
		for _, mount := range spec.VolumeMounts {
			if strings.HasPrefix(value, filepath.Clean(mount.MountPath)+"/") {
				value = filepath.Join(root, value)
				break
			}
		}
		variables = append(variables, variable.Name+"="+value)
	}
	return variables, nil
}

func valueOf(variable corev1.EnvVar, pod *corev1.Pod) (string, error) {
	if variable.ValueFrom == nil {
		return variable.Value, nil
	}
	if field := variable.ValueFrom.FieldRef; field != nil {
		switch field.FieldPath {
		case "metadata.name":
			return pod.Name, nil
		case "metadata.namespace":
			return pod.Namespace, nil
		}
	}
	return "", fmt.Errorf("variable %s: valueFrom supports only the pod's name and namespace", variable.Name)
}
