package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// writeVolumes writes the files that the pod's container mounts beneath root. It fails while a
// Secret or ConfigMap is missing, which is usual: the suite creates them after the pods.
func writeVolumes(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, root string) error {
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		// The API server refuses a mount that names no volume.
		index := slices.IndexFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		files, err := readVolume(ctx, client, pod.Namespace, pod.Spec.Volumes[index])
		if err != nil {
			return fmt.Errorf("volume %s: %w", mount.Name, err)
		}
		for name, content := range files {
			path := filepath.Join(root, mount.MountPath, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			if err := os.WriteFile(path, content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// readVolume returns the content of each file by its path in the volume.
func readVolume(ctx context.Context, client kubernetes.Interface, namespace string, volume corev1.Volume) (map[string][]byte, error) {
	switch {
	case volume.Secret != nil:
		secret, err := client.CoreV1().Secrets(namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return selectItems(secret.Data, volume.Secret.Items)
	case volume.ConfigMap != nil:
		configMap, err := client.CoreV1().ConfigMaps(namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		data := map[string][]byte{}
		for key, text := range configMap.Data {
			data[key] = []byte(text)
		}
		return selectItems(data, volume.ConfigMap.Items)
	default:
		return nil, fmt.Errorf("only Secrets and ConfigMaps are supported")
	}
}

// selectItems applies a volume's items, which pick keys and rename them. No items means every key.
func selectItems(data map[string][]byte, items []corev1.KeyToPath) (map[string][]byte, error) {
	if len(items) == 0 {
		return data, nil
	}
	files := map[string][]byte{}
	for _, item := range items {
		content, exists := data[item.Key]
		if !exists {
			return nil, fmt.Errorf("there is no key %q", item.Key)
		}
		files[item.Path] = content
	}
	return files, nil
}
